import { describe, expect, test } from 'vitest';
import { job } from '../../support/admission';
import { flowsIn } from '../../support/flows';
import { argo, flinkDeployment, sparkApplication } from '../../support/jobs';
import {
  defaultDeny,
  deployment,
  DNS_RULE,
  env,
  inNamespace,
  namespace,
  object,
  pods,
  policy,
  rayCluster,
  rayClusterSpec,
  service,
  tcp,
  template,
  yaml,
} from '../../support/manifests';
import { analyse, type Files } from '../../support/workspace';
import { generate } from '../generate/support';

const shell = (script: string) => ({ command: ['sh', '-c', script] });
const limitedTo = (...rules: object[]) =>
  policy('limit', {}, { policyTypes: ['Egress'], egress: [DNS_RULE, ...rules] });
const MINIO = [deployment('store/minio'), service('store/minio', [{ port: 9000 }])];

/** As "severity caller: consequence", for downloads and calls to Services. */
function needsIn(files: Files | object[]) {
  const { model } = analyse(files);
  const lines = model
    .listAllPods()
    .flatMap(({ resource }) => model.listFlowsAt(resource))
    .filter(({ need }) => need.kind === 'download' || need.kind === 'service')
    .map(
      ({ from, need }) =>
        `${need.severity} ${from.id.split('/').at(-1)}: ${need.consequence.replace(/^.* cannot /, '')}`,
    );
  return [...new Set(lines)].sort();
}

describe('a command', () => {
  test.each<[object, string[]]>([
    [{ args: ['--in', 's3://a/x', '--output-dir', 'gs://b/y'] }, ['download from s3://a', 'upload to gs://b']],
    [shell('aws s3 cp s3://a/x . && aws s3 cp out.pt s3://b/'), ['download from s3://a', 'upload to s3://b']],
    [{ command: ['pip', 'install', 'torch'] }, ['download Python packages']],
    [shell('git clone https://me:hunter2@github.com/a/b'), ['download from https://github.com']],
    [shell('hf download Qwen/Qwen3-8B'), ['download from hf://Qwen']],
    [{ args: ['hf://a/b'], ...env({ HF_HUB_OFFLINE: '0' }) }, ['download from hf://a']],
    [{ args: ['hf://a/b'], ...env({ HF_HUB_OFFLINE: '1' }) }, []],
    [shell('aws --endpoint-url https://store.internal s3 cp s3://a/x .'), []],
    [shell('pip install -i http://127.0.0.1:3141/simple a'), []],
    [shell('pip install -i http://169.254.169.254/a b; pip install -i http://metadata.google.internal/a b'), []],
    [shell('pip install -r ./requirements.txt'), ['download Python packages']],
    [shell('# curl https://github.com/a\ncurl http://localhost:1 https://$HOST/a'), []],
  ])('%j of a job needs %j', (container, needs) => {
    expect(needsIn([job(container)])).toEqual(needs.map((need) => `warning once: ${need}`));
  });

  test('only suggests a need when the host may be the cluster itself, or the pods are no job', () => {
    expect(needsIn([job(shell('wget https://a.example.com/b')), deployment('web', shell('pip install x'))])).toEqual([
      'info once: download from https://a.example.com',
      'info web: download Python packages',
    ]);
  });

  test('takes service.namespace for no public name', () => {
    const api = [deployment('ai/api'), service('ai/api', [{ port: 80 }])];
    const needs = needsIn([...api, job(shell('curl http://web.ml; curl http://api.ai; curl https://astral.sh'))]);
    expect(needs.filter((need) => need.includes('download'))).toEqual(['info once: download from https://astral.sh']);
  });

  test.each<[object, string[]]>([
    [shell('apt-get update && apt-get -o A::B=1 -qq install -y git'), ['apt packages']],
    [{ command: ['/sbin/apk', '--no-cache', 'add', 'git'] }, ['apk packages']],
    [shell('yum -y install git; microdnf install git'), ['RPM packages']],
    [shell('micromamba create -n a -c https://c.example.com/a b'), ['conda packages', 'from https://c.example.com']],
    [shell('conda env update -f a.yaml; yarn add a'), ['conda packages', 'npm packages']],
    [shell('npm ci --registry=https://me:hunter2@npm.example.com/a'), ['from https://npm.example.com']],
    [env({ PIP_EXTRA_INDEX_URL: 'https://download.pytorch.org/whl' }), ['from https://download.pytorch.org']],
    [{ ...shell('npm ci'), ...env({ npm_config_registry: 'https://npm.internal' }) }, []],
    [shell('conda run -n a python install.py; npm run install:all; apt list; adapt install; yarn application'), []],
    [shell('conda install --offline a.conda # apt-get update'), []],
  ])('%j suggests a download of %j', (container, needs) => {
    expect(needsIn([job(container)])).toEqual(needs.map((need) => `info once: download ${need}`));
  });

  test('suggests an extra index beside the usual one, also in a runtime environment', () => {
    const options = '--extra-index-url https://download.pytorch.org/whl';
    expect(needsIn([job(shell(`pip install torch ${options}`))])).toEqual([
      'info once: download from https://download.pytorch.org',
      'warning once: download Python packages',
    ]);
    const spec = { runtimeEnvYAML: yaml({ pip: [options, 'torch'] }), rayClusterSpec: rayClusterSpec() };
    expect(needsIn([object('ray.io/v1', 'RayJob', 'r', { spec })]).join()).toMatch(/info [^,]*download.pytorch.org/);
  });

  test("has its installer named when generate cuts it off, and admitted at the installer's destination", () => {
    const [installing, flags] = [job(shell('apt-get install git')), { namespace: 'ml', egress: true }];
    expect(generate([installing], flags).remarks).toContain('cannot download apt packages');
    const { after } = generate([installing], { ...flags, internet: true });
    expect(after.reach('ml/Job/once', 'ip:203.0.113.7', 80)).toBe('allowed');
    const destinations = { mirror: { serves: ['apt'], addresses: ['10.9.0.0/24'], ports: [3142] } };
    const mirrored = generate({ 'job.yaml': yaml(installing), '.jobnet.yaml': yaml({ destinations }) }, flags);
    expect(mirrored.after.reach('ml/Job/once', 'ip:10.9.0.1', 3142)).toBe('allowed');
  });

  test('only suggests that a local package has dependencies to fetch', () => {
    expect(needsIn([job(shell('pip install --no-deps -e . /w/a.whl'))])).toEqual([
      'info once: download Python packages',
    ]);
  });

  test("suggests that Dask's image installs its extra packages", () => {
    expect(needsIn([job(env({ EXTRA_PIP_PACKAGES: 's3fs' }))])).toEqual(['info once: download Python packages']);
  });

  test.each(['nc -z -w 2 db 5432', 'pg_isready -U app -h db -p 5432'])('%s calls the Service', (probe) => {
    const db = [deployment('db'), service('db', [{ port: 5432 }, { port: 5433 }])];
    const waiting = job(shell(`until ${probe}; do sleep 1; done`));
    expect(flowsIn(analyse([...db, waiting]))).toEqual(['warning once → db: port 5432']);
  });

  test('is not served by the rule for one API server, though a private range may hold a mirror', () => {
    const findings = (cidr: string, ...ports: number[]) =>
      analyse([
        job(shell('pip install x')),
        limitedTo({ to: [{ ipBlock: { cidr } }], ports: tcp(...ports) }),
      ]).findings();
    expect(findings('10.0.0.1/32', 443, 6443)).toEqual(['warning egress-blocked']);
    expect([findings('10.0.0.1/32', 443), findings('10.0.0.0/8', 443, 6443)]).toEqual([[], []]);
  });
});

test.each<[object, string[]]>([
  [{ args: ['--model', 'gpt2'] }, ['info llm: download from hf://gpt2']],
  [{ args: ['gpt2', '--port', '80'] }, ['info llm: download from hf://gpt2']],
  [shell('vllm serve gpt2'), ['info llm: download from hf://gpt2']],
  [shell('vllm serve --config a.yaml; sleep 1'), []],
  [{ args: ['--model', 'tiny.gguf'] }, []],
])('a model with no organisation in %j needs %j', (container, needs) => {
  expect(needsIn([deployment('llm', { image: 'vllm/vllm-openai', ...container })])).toEqual(needs);
});

describe('a model server', () => {
  const image = 'vllm/vllm-openai:v0.9.0';

  test.each<[string | undefined, object, object?]>([
    ['warning', { image, args: ['--model', 'Qwen/Qwen3-8B'] }],
    ['warning', { image, args: ['Qwen/Qwen3-8B', '--port', '8000'] }],
    ['warning', { image, ...shell('vllm serve $MODEL --port 8000'), ...env({ MODEL: 'Qwen/Qwen3-8B' }) }],
    ['warning', { image, command: ['vllm', 'serve', '--port', '8000', '--dtype=half', 'Qwen/Qwen3-8B'] }],
    ['warning', { image, args: ['--model', '/models/qwen', '--tokenizer', 'Qwen/Qwen3-8B'] }],
    ['warning', { image: 'lmsysorg/sglang', ...shell('sglang serve \\\n  --model-path "Qwen/Qwen3-8B"') }],
    ['info', { command: ['text-generation-inference'], ...env({ MODEL_ID: 'Qwen/Qwen3-8B' }) }],
    [undefined, { image, args: ['/models/qwen', '--served-model-name', 'Qwen/Qwen3-8B'] }],
    [undefined, { ...shell('sglang serve Qwen/Qwen3-8B'), ...env({ SGLANG_USE_MODELSCOPE: 'true' }) }],
    ['info', shell('vllm serve Qwen/Qwen3-8B')],
    ['info', { image, args: ['--model=Qwen/Qwen3-8B'] }, { volumes: [{ name: 'a', persistentVolumeClaim: {} }] }],
    [undefined, { image, args: ['--model', '/models/qwen'] }],
    [undefined, { args: ['--model', 'Qwen/Qwen3-8B'] }],
  ])('gives %s for %j', (severity, container, spec) => {
    expect(needsIn([deployment('llm', container, spec)])).toEqual(
      severity ? [`${severity} llm: download from hf://Qwen`] : [],
    );
  });
});

test('a model server may take its model from a ConfigMap', () => {
  const server = deployment('llm', { ...shell('vllm serve ${MODEL}'), envFrom: [{ configMapRef: { name: 'a' } }] });
  const settings = object('v1', 'ConfigMap', 'a', { data: { MODEL: 'Qwen/Qwen3-8B' } });
  expect(needsIn([server, settings])).toEqual(['info llm: download from hf://Qwen']);
});

test('an Argo step needs what its script and its own parameters name', () => {
  const passed = { parameters: [{ name: 'store', value: '{{workflow.parameters.url}}' }] };
  const spec = {
    entrypoint: 'main',
    arguments: { parameters: [{ name: 'url', value: 'http://minio.store:9000' }] },
    templates: [
      { name: 'main', steps: [[{ name: 'a', template: 'load', arguments: passed }]] },
      { name: 'load', container: { args: ['{{inputs.parameters.store}}'] } },
      { name: 'prepare', script: { command: ['sh'], source: 'pip install x' } },
    ],
  };
  expect(needsIn([...MINIO, argo('Workflow', 'a', spec)])).toEqual([
    'info load: its calls to Service "minio" time out',
    'warning prepare: download Python packages',
  ]);
});

test('both roles of Flink may need what the arguments of its job name', () => {
  const cluster = flinkDeployment('a', { job: { args: ['--sink', 'minio.store:9000'] } });
  expect(needsIn([...MINIO, cluster])).toEqual(
    ['jobmanager', 'taskmanager'].map((role) => `info ${role}: its calls to Service "minio" time out`),
  );
});

describe('Ray', () => {
  const rayJob = (spec: object) =>
    object('ray.io/v1', 'RayJob', 'demo', { spec: { rayClusterSpec: rayClusterSpec(), ...spec } });

  test('runs the entrypoint on the head, and perhaps its tasks on the workers', () => {
    expect(needsIn([rayJob({ entrypoint: 'python a.py --storage-path s3://runs' })])).toEqual([
      'info workers: upload to s3://runs',
      'warning head: upload to s3://runs',
    ]);
  });

  test('fetches a working directory from a Service on every node', () => {
    const runtimeEnvYAML = yaml({ working_dir: 'http://minio.store.svc:9000/code.zip' });
    expect(needsIn([...MINIO, rayJob({ runtimeEnvYAML })])).toEqual([
      'warning head: its calls to Service "minio" time out',
      'warning workers: its calls to Service "minio" time out',
    ]);
  });

  test('follows an endpoint in the runtime environment', () => {
    const runtimeEnvYAML = yaml({ env_vars: { AWS_ENDPOINT_URL: 'http://minio.store:9000' } });
    expect(needsIn([...MINIO, rayJob({ entrypoint: 'python a.py s3://runs', runtimeEnvYAML })])).toEqual([
      'info workers: its calls to Service "minio" time out',
      'warning head: its calls to Service "minio" time out',
    ]);
  });

  test.each<[object, string | undefined]>([
    [{ model_id: 'a', model_source: 'Qwen/Qwen3-8B' }, 'hf://Qwen'],
    [{ model_id: 'Qwen/Qwen3-8B' }, 'hf://Qwen'],
    [{ model_id: 'Qwen/Qwen3-8B', model_source: { bucket_uri: 'gs://models/q' } }, 'gs://models'],
    [{ model_id: 'Qwen/Qwen3-8B', model_source: '/models/q' }, undefined],
  ])('Serve LLM loads %j from %s', (loading, source) => {
    const serveConfigV2 = yaml({ applications: [{ args: { llm_configs: [{ model_loading_config: loading }] } }] });
    const workerGroupSpecs = [{ groupName: 'gpu', template: template({}, { image: 'rayproject/ray-llm:2.52.0' }) }];
    const rayClusterConfig = rayClusterSpec(undefined, { workerGroupSpecs });
    expect(needsIn([object('ray.io/v1', 'RayService', 'llm', { spec: { serveConfigV2, rayClusterConfig } })])).toEqual(
      source ? [`info head: download from ${source}`, `warning gpu: download from ${source}`] : [],
    );
  });

  test.each<[Record<string, string>, string]>([
    [{ STORAGE_BACKEND: 'GCS', GCS_BUCKET: 'history' }, 'the internet: port 443'],
    [{ STORAGE_BACKEND: 's3', S3_ENDPOINT: 'minio.store:9000' }, 'minio: port 9000'],
  ])('history goes from every node to %j', (variables, end) => {
    const cluster = rayCluster('demo', { historyServerOptions: { collectorOptions: env(variables) } });
    expect(flowsIn(analyse([...MINIO, cluster])).filter((flow) => /internet|minio/.test(flow))).toEqual([
      `warning head → ${end}`,
      `warning workers → ${end}`,
    ]);
  });
});

describe('Spark', () => {
  const needsOf = (spec: object) => needsIn([...MINIO, sparkApplication('pi', spec)]);

  test('reads data on the executors, and writes its event log from the driver', () => {
    const sparkConf = { 'spark.eventLog.dir': 'gs://logs', 'spark.kubernetes.container.image': 'minio.store:9000/a' };
    expect(needsOf({ arguments: ['s3a://lake/raw', 's3a://conf/job.yaml'], sparkConf })).toEqual([
      'info executor: download from s3a://conf',
      'warning driver: download from s3a://conf',
      'warning driver: download from s3a://lake',
      'warning driver: upload to gs://logs',
      'warning executor: download from s3a://lake',
    ]);
  });

  test.each([
    { hadoopConf: { 'fs.s3a.endpoint': 'http://minio.store.svc:9000' } },
    { sparkConf: { 'spark.hadoop.fs.s3a.endpoint': 'minio.store:9000' } },
  ])('goes to the endpoint in %j, and not to the internet', (settings) => {
    expect(needsOf({ arguments: ['s3a://lake/raw'], ...settings })).toEqual([
      'warning driver: its calls to Service "minio" time out',
      'warning executor: its calls to Service "minio" time out',
    ]);
  });

  test.each<[object, string | undefined]>([
    [{ deps: { packages: ['a:b:1'] } }, 'https://repo1.maven.org'],
    [{ deps: { packages: ['a:b:1'], repositories: ['https://repo.example.com/m2'] } }, 'https://repo.example.com'],
    [{ sparkConf: { 'spark.jars.packages': 'a:b:1', 'spark.jars.ivySettings': '/ivy.xml' } }, undefined],
  ])('resolves %j at %s', (spec, source) => {
    expect(needsOf(spec)).toEqual(
      source ? [`info executor: download from ${source}`, `warning driver: download from ${source}`] : [],
    );
  });

  test("does not open the driver's block manager by a name that follows the executors' port", () => {
    const byName = policy('pi', {}, { ingress: [{ from: [{ podSelector: {} }], ports: tcp(7078, 'blockmanager') }] });
    const findings = (sparkConf: object) => analyse([sparkApplication('pi', { sparkConf }), byName]).findings();
    const executors = { 'spark.blockManager.port': '7100' };
    expect(findings(executors)).toEqual(['error job-traffic-blocked']);
    expect(findings({ ...executors, 'spark.driver.blockManager.port': '7101' })).toEqual([]);
  });
});

describe('a Service that no file shows', () => {
  const caller = (url: string) => deployment('web', env({ TRACKER: url }));
  const TRACKED = caller('http://mlflow.tools.svc:5000');

  test('is a note unless a rule could lead to its namespace', () => {
    expect(analyse([TRACKED, limitedTo()]).findings('info')).toEqual(['info service-traffic-blocked']);
    expect(analyse([TRACKED, limitedTo({ to: [inNamespace('tools')] })]).findings('info')).toEqual([]);
  });

  test('is admitted on its port, in its namespace alone', () => {
    const { after } = generate([TRACKED], { namespace: 'ml', egress: true });
    const reach = (to: string, port: number) => after.reach('ml/Deployment/web', `pod:${to}`, port);
    expect([reach('tools', 5000), reach('tools', 22), reach('other', 5000)]).toEqual(['allowed', 'denied', 'denied']);
  });

  test.each([
    [
      'http://mlflow.tools.svc.cluster.local',
      ['info web → the Service at mlflow.tools.svc.cluster.local: all TCP ports'],
    ],
    ['http://mlflow.tools:5000', ['info web → the Service at mlflow.tools: port 5000']],
    ['http://example.com:5000', []],
    ['https://kubernetes.default.svc', []],
  ])('at %s gives %j', (url, flows) => {
    expect(flowsIn(analyse([namespace('tools'), caller(url)]))).toEqual(flows);
  });
});

describe('a destination', () => {
  const withStore = (store: object, objects: object[]) => ({
    '.jobnet.yaml': { destinations: { store: { namespace: 'store', ports: [9000], ...store } } },
    'all.yaml': objects,
  });
  const labels = { app: 'minio' };

  test.each([{ labels }, {}])('in the cluster has to admit its callers: %j', (store) => {
    const analysed = analyse(withStore(store, [job(), ...MINIO, deployment('store/other'), defaultDeny('store')]));
    expect(analysed.findings()).toEqual(['warning egress-blocked']);
    analysed.fix('egress-blocked');
    const reach = (to: string) => analysed.reach('ml/Job/once', `store/Deployment/${to}`, 9000);
    expect([reach('minio'), reach('other')]).toEqual(['allowed', 'denied']);
  });

  test('whose pods no file shows stays open under the default deny of its namespace', () => {
    const { after } = generate(withStore({ labels }, [job(), deployment('store/other')]), { namespace: 'store' });
    const reach = (from: string) => after.reach(from, 'pod:store:app=minio', 9000);
    expect([reach('ml/Job/once'), reach('pod:ml')]).toEqual(['allowed', 'denied']);
  });

  test('is open at both ends to any job of a kind', () => {
    const closed = policy('store/minio', labels, { ingress: [{ from: [pods({ app: 'backup' })] }] });
    const files = withStore({ labels, serves: ['s3://'] }, [namespace('ml'), ...MINIO, closed]);
    const { after } = generate(files, { namespace: 'ml', any: 'RayCluster', egress: true });
    expect(after.reach('pod:ml:ray.io/cluster=x', 'store/Deployment/minio', 9000)).toBe('allowed');
  });
});
