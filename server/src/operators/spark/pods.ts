import { addedLabels, optionalLabels, writtenLabels, type Label } from '../../kubernetes/labels';
import type { Field, Unknown } from '../../manifests/field';
import { ANY, HASH, INDEX } from '../../manifests/placeholders';
import { asContainer } from '../../model/containers';
import { accountIn, type Account, type ContainerPort, type Listener, type PodGroup } from '../../model/endpoints';
import { containerPorts, mayExceedOne } from '../../model/pod-groups';
import { containerPortOn, listening, portSetting } from '../../model/ports';
import type { AdapterContext } from '../system';
import {
  APP_NAME,
  blockManagerPort,
  driverPorts,
  exporterPort,
  isAtLeast,
  SPARK,
  type Application,
} from './application';

type Role = 'driver' | 'executor';

const OPERATOR = 'the Spark operator';

/** New for each submission. */
export const SUBMISSION = { 'spark-app-selector': `spark-${HASH}` };

export function sparkPods(application: Application, role: Role, { pods }: AdapterContext): PodGroup {
  const { spec, owner } = application;
  const own = spec.get(role);
  return pods({
    role,
    template: own.get('template'),
    overrides: [...userLabels(application, role), ...systemLabels(application, role)],
    labelsAt: own.get('labels'),
    annotations: [own.get('annotations')],
    identity: { owner, role: { 'spark-role': role } },
    account: accountOf(application, role),
    extraContainers: [
      own,
      ...own.get('sidecars').items(),
      ...own.get('initContainers').items(),
      ...(role === 'driver' ? asContainer({ args: spec.get('arguments') }) : []),
    ],
    settings: [spec.get('hadoopConf'), spec.get('sparkConf')],
    extraPorts: [
      ...declaredPorts(application, role),
      ...[own, ...own.get('sidecars').items()].flatMap((container) => containerPorts(container)),
    ],
    listeners: listenersOf(application, role),
    hostNetwork: own.get('hostNetwork'),
    replicated: role === 'executor' && hasManyExecutors(application),
    runsToCompletion: true,
  });
}

/** A driver's setting wins over its template. An executor's template wins, and its last resort is the driver's setting. */
function accountOf({ spec }: Application, role: Role): Account | undefined {
  const settingOf = (whose: Role): Field => {
    const field = spec.get(whose, 'serviceAccount');
    return field.exists ? field : spec.get('sparkConf', `spark.kubernetes.authenticate.${whose}.serviceAccountName`);
  };
  const ofDriver = settingOf('driver');
  if (role === 'driver') return accountIn([ofDriver]);
  const template = spec.get(role, 'template', 'spec');
  return accountIn(
    [template.get('serviceAccountName'), template.get('serviceAccount'), settingOf(role), ofDriver],
    ofDriver,
  );
}

/** Unlike other operators, this one copies the labels of the resource itself. */
function userLabels({ resource, spec }: Application, role: Role): Label[] {
  const prefix = `spark.kubernetes.${role}.label.`;
  return [
    ...writtenLabels(spec.get('sparkConf'))
      .filter(({ key }) => key.startsWith(prefix))
      .map((label) => ({ ...label, key: label.key.slice(prefix.length) })),
    ...writtenLabels(resource.root.get('metadata', 'labels')).filter(({ key }) => !key.startsWith('kueue.x-k8s.io/')),
    ...writtenLabels(spec.get(role, 'labels')),
  ];
}

function systemLabels(application: Application, role: Role): Label[] {
  const { spec, name, owner } = application;
  const scheduler = spec.get('batchScheduler').text();
  const isMutated = !spec.get(role, 'template').exists || isAtLeast(application, 3, 0) === false;
  const executorIndex = role === 'executor' ? INDEX : undefined;
  return [
    ...addedLabels(OPERATOR, {
      [APP_NAME]: name,
      ...owner,
      'sparkoperator.k8s.io/launched-by-spark-operator': 'true',
      'sparkoperator.k8s.io/mutated-by-spark-operator': isMutated ? 'true' : undefined,
      'sparkoperator.k8s.io/submission-id': HASH,
      'scheduling.x-k8s.io/pod-group': scheduler === 'kube-scheduler' ? ANY : undefined,
      queue: scheduler === 'yunikorn' ? spec.get('batchSchedulerOptions', 'queue').text() : undefined,
    }),
    ...addedLabels(SPARK.name, { 'spark-role': role, ...SUBMISSION, 'spark-exec-id': executorIndex }),
    ...optionalLabels(SPARK.name, {
      'spark-app-name': ANY,
      'spark-version': ANY,
      'spark-exec-resourceprofile-id': executorIndex,
    }),
  ];
}

function declaredPorts(application: Application, role: Role): (ContainerPort | Unknown)[] {
  const { rpc, declaredBlocks, ui } = driverPorts(application);
  const own =
    role === 'driver'
      ? [
          containerPortOn('driver-rpc-port', rpc),
          containerPortOn('blockmanager', declaredBlocks),
          containerPortOn('spark-ui', ui),
        ]
      : // Executors declare 7079 even when they listen elsewhere.
        [containerPortOn('blockmanager', portSetting(blockManagerPort(application), 7079))];
  const exporter = exporterPort(application, role);
  const metricsName = application.spec.get('monitoring', 'prometheus', 'portName').text() ?? 'jmx-exporter';
  return exporter === undefined ? own : [...own, containerPortOn(metricsName, exporter)];
}

function listenersOf(application: Application, role: Role): (Listener | Unknown)[] {
  const ui = listening(driverPorts(application).ui, { name: 'the Spark UI', purpose: 'serving' });
  const metrics = listening(exporterPort(application, role), { name: 'the JMX exporter', purpose: 'metrics' });
  return role === 'driver' ? [...ui, ...metrics] : metrics;
}

function hasManyExecutors({ spec }: Application): boolean {
  const isDynamic = [
    spec.get('dynamicAllocation', 'enabled'),
    spec.get('sparkConf', 'spark.dynamicAllocation.enabled'),
  ];
  const counts = [spec.get('executor', 'instances'), spec.get('sparkConf', 'spark.executor.instances')];
  return isDynamic.some((field) => field.text() === 'true' || field.unknown) || counts.some(mayExceedOne);
}
