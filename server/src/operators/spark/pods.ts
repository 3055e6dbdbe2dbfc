import { makeAddedLabels, makeOptionalLabels, readLabels, type Label } from '../../kubernetes/labels';
import type { Field, Unknown } from '../../manifests/field';
import { ANY, HASH, INDEX } from '../../manifests/placeholders';
import { asContainer } from '../../model/containers';
import { findAccountIn, type Account, type ContainerPort, type Listener, type PodGroup } from '../../model/endpoints';
import { mayExceedOne, readContainerPorts } from '../../model/pod-groups';
import { getContainerPortOn, listenOn, readPortSetting } from '../../model/ports';
import type { AdapterContext } from '../system';
import {
  APP_NAME,
  getBlockManagerPort,
  getDriverPorts,
  getExporterPort,
  isSparkAtLeast,
  SPARK,
  type Application,
} from './application';

type SparkRole = 'driver' | 'executor';

const OPERATOR = 'the Spark operator';

/** The label that is new for each submission. */
export const SUBMISSION = { 'spark-app-selector': `spark-${HASH}` };

export function predictSparkPods(application: Application, role: SparkRole, { pods }: AdapterContext): PodGroup {
  const { spec, owner } = application;
  const own = spec.get(role);
  return pods({
    role,
    template: own.get('template'),
    overrides: [...listUserLabels(application, role), ...listSystemLabels(application, role)],
    labelsAt: own.get('labels'),
    annotations: [own.get('annotations')],
    identity: { owner, role: { 'spark-role': role } },
    account: findAccount(application, role),
    extraContainers: [
      own,
      ...own.get('sidecars').items(),
      ...own.get('initContainers').items(),
      ...(role === 'driver' ? asContainer({ args: spec.get('arguments') }) : []),
    ],
    settings: [spec.get('hadoopConf'), spec.get('sparkConf')],
    extraPorts: [
      ...listDeclaredPorts(application, role),
      ...[own, ...own.get('sidecars').items()].flatMap((container) => readContainerPorts(container)),
    ],
    listeners: listListeners(application, role),
    hostNetwork: own.get('hostNetwork'),
    replicated: role === 'executor' && hasManyExecutors(application),
    runsToCompletion: true,
  });
}

/**
 * A role's account. A driver's setting wins over its template. An executor's template wins, and the driver's is last.
 */
function findAccount({ spec }: Application, role: SparkRole): Account | undefined {
  const settingOf = (whose: SparkRole): Field => {
    const field = spec.get(whose, 'serviceAccount');
    return field.exists ? field : spec.get('sparkConf', `spark.kubernetes.authenticate.${whose}.serviceAccountName`);
  };
  const ofDriver = settingOf('driver');
  if (role === 'driver') return findAccountIn([ofDriver]);
  const template = spec.get(role, 'template', 'spec');
  return findAccountIn(
    [template.get('serviceAccountName'), template.get('serviceAccount'), settingOf(role), ofDriver],
    ofDriver,
  );
}

/** The user's labels for a role. Unlike other operators, this one copies the labels of the resource itself. */
function listUserLabels({ resource, spec }: Application, role: SparkRole): Label[] {
  const prefix = `spark.kubernetes.${role}.label.`;
  return [
    ...readLabels(spec.get('sparkConf'))
      .filter(({ key }) => key.startsWith(prefix))
      .map((label) => ({ ...label, key: label.key.slice(prefix.length) })),
    ...readLabels(resource.root.get('metadata', 'labels')).filter(({ key }) => !key.startsWith('kueue.x-k8s.io/')),
    ...readLabels(spec.get(role, 'labels')),
  ];
}

function listSystemLabels(application: Application, role: SparkRole): Label[] {
  const { spec, name, owner } = application;
  const scheduler = spec.get('batchScheduler').text();
  const isMutated = !spec.get(role, 'template').exists || isSparkAtLeast(application, 3, 0) === false;
  const executorIndex = role === 'executor' ? INDEX : undefined;
  return [
    ...makeAddedLabels(OPERATOR, {
      [APP_NAME]: name,
      ...owner,
      'sparkoperator.k8s.io/launched-by-spark-operator': 'true',
      'sparkoperator.k8s.io/mutated-by-spark-operator': isMutated ? 'true' : undefined,
      'sparkoperator.k8s.io/submission-id': HASH,
      'scheduling.x-k8s.io/pod-group': scheduler === 'kube-scheduler' ? ANY : undefined,
      queue: scheduler === 'yunikorn' ? spec.get('batchSchedulerOptions', 'queue').text() : undefined,
    }),
    ...makeAddedLabels(SPARK.name, { 'spark-role': role, ...SUBMISSION, 'spark-exec-id': executorIndex }),
    ...makeOptionalLabels(SPARK.name, {
      'spark-app-name': ANY,
      'spark-version': ANY,
      'spark-exec-resourceprofile-id': executorIndex,
    }),
  ];
}

function listDeclaredPorts(application: Application, role: SparkRole): (ContainerPort | Unknown)[] {
  const { rpc, declaredBlocks, ui } = getDriverPorts(application);
  const own =
    role === 'driver'
      ? [
          getContainerPortOn('driver-rpc-port', rpc),
          getContainerPortOn('blockmanager', declaredBlocks),
          getContainerPortOn('spark-ui', ui),
        ]
      : // Executors declare 7079 even when they listen elsewhere.
        [getContainerPortOn('blockmanager', readPortSetting(getBlockManagerPort(application), 7079))];
  const exporter = getExporterPort(application, role);
  const metricsName = application.spec.get('monitoring', 'prometheus', 'portName').text() ?? 'jmx-exporter';
  return exporter === undefined ? own : [...own, getContainerPortOn(metricsName, exporter)];
}

function listListeners(application: Application, role: SparkRole): (Listener | Unknown)[] {
  const ui = listenOn(getDriverPorts(application).ui, { name: 'the Spark UI', purpose: 'serving' });
  const metrics = listenOn(getExporterPort(application, role), { name: 'the JMX exporter', purpose: 'metrics' });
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
