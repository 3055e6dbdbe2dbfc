import { describe, expect, test } from 'vitest';
import { doubtsIn } from '../../support/doubts';
import { dominoCluster, kubeflowJob, sparkApplication, volcanoJob } from '../../support/jobs';
import { defaultDeny, policy } from '../../support/manifests';
import { analyse } from '../../support/workspace';

type Port = string | number;

const OFF = { networkPolicy: { enabled: false } };
const named = (name: string, portName: string, containerPort: Port) => ({
  container: { name, ports: [{ name: portName, containerPort }] },
});
const probedMpiJob = (port: Port, ports: object[] = []) => {
  const container = { ports, readinessProbe: { tcpSocket: { port } } };
  return kubeflowJob('MPIJob', 'a', { Launcher: 1, Worker: 2 }, { version: 'v2beta1', container });
};
const volcano = (plugins: object) => volcanoJob('a', { svc: ['--disable-network-policy=true'], ...plugins });

const JOBS: Record<string, (port: Port) => object> = {
  'Domino Ray': (port) => dominoCluster('RayCluster', 'a', { ...OFF, port }),
  'Domino Spark': (clusterPort) => dominoCluster('SparkCluster', 'a', { ...OFF, clusterPort }),
  'Domino Dask': (port) =>
    dominoCluster('DaskCluster', 'a', { ...OFF, schedulerPort: port, workerPort: port, nannyPort: port }),
  Spark: (port) =>
    sparkApplication('a', {
      sparkConf: Object.fromEntries(
        ['driver.port', 'driver.blockManager.port', 'blockManager.port'].map((key) => [`spark.${key}`, `${port}`]),
      ),
    }),
  TFJob: (port) => kubeflowJob('TFJob', 'a', { Worker: 2 }, named('tensorflow', 'tfjob-port', port)),
  PyTorchJob: (port) => kubeflowJob('PyTorchJob', 'a', undefined, named('pytorch', 'pytorchjob-port', port)),
  'an elastic PyTorchJob': (rdzvPort) =>
    kubeflowJob('PyTorchJob', 'a', { Worker: 2 }, { spec: { elasticPolicy: { rdzvPort } } }),
  "an MPI worker's probe": probedMpiJob,
  "an MPI worker's named probe": (containerPort) => probedMpiJob('ssh', [{ name: 'ssh', containerPort }]),
  'Volcano PyTorch': (port) => volcano({ pytorch: [`--port=${port}`] }),
  'Volcano TensorFlow': (port) => volcano({ tensorflow: [`--port=${port}`, '--ps=master'] }),
  'Volcano MPI': (port) => volcano({ mpi: [`--port=${port}`], ssh: [`--ssh-port=${port}`] }),
};

/** Opens the ports that the kernel picks, among which is no usual port of these jobs. */
const HIGH_PORTS = policy(
  'high',
  {},
  { ingress: [{ from: [{ podSelector: {} }], ports: [{ port: 32768, endPort: 60999 }] }] },
);
const errors = (...objects: object[]) => analyse(objects).findings('error');

describe.each(Object.entries(JOBS))('a port of %s that a template fills in', (_, job) => {
  test('is not taken for the usual one', () => {
    expect(errors(job(40000), HIGH_PORTS)).toEqual([]);
    expect(errors(job(7000), HIGH_PORTS)).toContain('error job-traffic-blocked');
    expect(errors(job('${PORT}'), HIGH_PORTS)).toEqual([]);
  });

  test('is a doubt', () => {
    expect(doubtsIn(job(7000))).toEqual([]);
    expect(doubtsIn(job('${PORT}'))[0].cause).toContain('${PORT}');
  });

  test('is blocked where no port is open', () => {
    expect(errors(job('${PORT}'), defaultDeny())).toContain('error job-traffic-blocked');
  });
});

test("Domino's own policies may admit a port that a template fills in", () => {
  const analysed = analyse([dominoCluster('DaskCluster', 'a', { schedulerPort: '${PORT}' })]);
  expect(analysed.findings()).toEqual([]);
  expect(analysed.reach('ml/DaskCluster/a/worker', 'ml/DaskCluster/a/scheduler', 9000)).toBe('unknown');
});
