import { isPort, PortSet } from '../../kubernetes/ports';
import { TIME } from '../../manifests/placeholders';
import { getNameSpan } from '../../manifests/resource';
import { isUnknown } from '../../manifests/unknown';
import type { Admission, ServerSigns, WebhookNeed } from '../../model/admission/needs';
import { makePodCreationRequest } from '../../model/admission/requests';
import type { PodGroup } from '../../model/endpoints';
import type { Flow, Need } from '../../model/flows';
import type { Model, Prediction, Subject } from '../../model/model';
import { readPortSetting } from '../../model/ports';
import { makeDerivedService, makeTcpServicePort, type Service } from '../../model/services';
import { derivePolicy } from '../../policy/dialects';
import type { Policy } from '../../policy/policy';
import { predictApiServerFlow } from '../../traffic/accounts/api-server';
import { defineFamilies } from '../described/family';
import { onKernelPorts, predictFlowsBetween, predictFlowsOnPorts } from '../frameworks/job-traffic';
import { predictScrapeFlows } from '../prometheus/scraping';
import type { AdapterContext, System } from '../system';
import {
  APP_NAME,
  getBlockManagerPort,
  getDriverPorts,
  getExporterPort,
  isSparkAtLeast,
  SPARK,
  type Application,
} from './application';
import { predictDataFlows } from './data';
import { predictSparkPods, SUBMISSION } from './pods';

const SERVER: ServerSigns = { pattern: /spark-?operator/, jobLabel: 'sparkoperator.k8s.io/launched-by-spark-operator' };

/** `spark-submit` has no option for these settings of a role, so the operator's pod webhook applies them. */
const APPLIED_BY_WEBHOOK = `volumeMounts configMaps env envFrom tolerations affinity sidecars initContainers gpu
  securityContext podSecurityContext schedulerName priorityClassName hostNetwork hostAliases dnsConfig lifecycle ports
  nodeSelector terminationGracePeriodSeconds shareProcessNamespace`.split(/\s+/);

const APPLICATION_TYPES = [
  'SparkApplication.sparkoperator.k8s.io',
  'ScheduledSparkApplication.sparkoperator.k8s.io',
] as const;

const [kind, ...alsoFor] = APPLICATION_TYPES;

/** The Spark applications that a scheduler or a notebook will submit to a namespace. */
const ANY_APPLICATION = defineFamilies(
  SPARK,
  {
    kind,
    labels: { 'sparkoperator.k8s.io/launched-by-spark-operator': 'true' },
    pods: { driver: { labels: { 'spark-role': 'driver' } }, executor: {} },
    traffic: [{ shape: 'undeclared' }],
    flows: [
      { from: 'driver', to: 'api-server', reason: 'The Spark driver creates its executors through the API server.' },
    ],
  },
  { alsoFor },
);

const CREATING_EXECUTORS: Omit<Need, 'kind'> = {
  severity: 'error',
  reason: 'The Spark driver creates its executors through the API server.',
  consequence: 'no executor starts',
};

const REGISTERING: Omit<Need, 'kind'> = {
  severity: 'error',
  reason: 'Executors register with the driver, and fetch blocks from it.',
  consequence: 'executors cannot run tasks',
};

export const spark: System = {
  ...SPARK,
  admission: predictSparkAdmission,
  apis: { 'sparkoperator.k8s.io': { versions: ['v1beta2', 'v1beta1', 'v1alpha1'] } },
  jobTypes: APPLICATION_TYPES,
  families: ANY_APPLICATION,
  kinds: {
    'SparkApplication.sparkoperator.k8s.io': (resource, context) => {
      const { name, root } = resource;
      return predictApplication({ resource, spec: root.get('spec'), name, owner: { [APP_NAME]: name } }, context);
    },
    'ScheduledSparkApplication.sparkoperator.k8s.io': (resource, context) => {
      const { name, root } = resource;
      const owner = { 'sparkoperator.k8s.io/scheduled-app-name': name };
      return predictApplication(
        { resource, spec: root.get('spec', 'template'), name: `${name}-${TIME}`, owner },
        context,
      );
    },
  },
};

function predictApplication(application: Application, context: AdapterContext): Prediction {
  const [driver, executor] = [
    predictSparkPods(application, 'driver', context),
    predictSparkPods(application, 'executor', context),
  ];
  return {
    isJob: true,
    pods: [driver, executor],
    services: [predictUiService(application)],
    policies: predictExecutorPolicy(application),
    flows: (model) => [
      ...predictInternalFlows(application, driver, executor),
      predictApiServerFlow(driver, CREATING_EXECUTORS, getNameSpan(application.resource), model),
      ...predictDataFlows(application, driver, executor, model),
      ...[driver, executor].flatMap((group) => predictMetricsFlows(application, group, model)),
    ],
  };
}

function predictInternalFlows(application: Application, driver: PodGroup, executor: PodGroup): Flow[] {
  const { rpc, blocks } = getDriverPorts(application);
  const registering = predictFlowsOnPorts([executor], [driver], [rpc, blocks], REGISTERING);
  const fixed = readPortSetting(getBlockManagerPort(application), undefined);
  const fetching =
    fixed === undefined
      ? predictFlowsBetween([driver, executor], [executor], PortSet.ALL_TCP, describeFetchingOn('a random port')).map(
          onKernelPorts,
        )
      : predictFlowsOnPorts([driver, executor], [executor], [fixed], describeFetchingOn('their block manager port'));
  return [...registering, ...fetching];
}

function describeFetchingOn(port: string): Omit<Need, 'kind'> {
  return {
    severity: 'error',
    reason: `Executors serve shuffle data and results on ${port}.`,
    consequence: 'shuffles fail',
  };
}

function predictMetricsFlows(application: Application, to: PodGroup, model: Model): Flow[] {
  const { resource, spec } = application;
  const port = getExporterPort(application, to.role);
  if (!isPort(port)) return [];
  const evidence = spec.get('monitoring', 'prometheus').keySpan;
  return predictScrapeFlows(resource, to, PortSet.of(port), evidence, model);
}

function predictUiService(application: Application): Service {
  const { resource, spec, name } = application;
  const { ui } = getDriverPorts(application);
  const options = spec.get('sparkUIOptions');
  const portName = options.get('servicePortName').text() ?? 'spark-driver-ui-port';
  const port = readPortSetting(options.get('servicePort'), ui);
  const ports = isUnknown(port) || isUnknown(ui) ? [] : [makeTcpServicePort(portName, port, ui)];
  return makeDerivedService(resource, `${name}-ui-svc`, { [APP_NAME]: name, 'spark-role': 'driver' }, { ports });
}

/** The policy with which Spark itself, from 4.2, closes the executors to all but their own application. */
function predictExecutorPolicy(application: Application): Policy[] {
  const { resource, spec, name, owner } = application;
  const excluded = spec.get('sparkConf', 'spark.kubernetes.driver.pod.excludedFeatureSteps').text() ?? '';
  if (!isSparkAtLeast(application, 4, 2) || excluded.includes('NetworkPolicyFeatureStep')) return [];
  // The real policy has only the submission's id. The owner labels say whose it is, which a placeholder cannot.
  const submission = { ...SUBMISSION, ...owner };
  const policy = {
    podSelector: { matchLabels: { ...submission, 'spark-role': 'executor' } },
    policyTypes: ['Ingress'],
    ingress: [{ from: [{ podSelector: { matchLabels: submission } }] }],
  };
  const cause = spec.get('sparkVersion');
  return [derivePolicy(resource, { name: `${name}-policy`, createdBy: SPARK.name, cause, spec: policy })];
}

function predictSparkAdmission({ resource, prediction: { pods = [] } }: Subject): Admission | undefined {
  if (resource.group !== 'sparkoperator.k8s.io') return undefined;
  const spec = resource.root.get('spec', ...(resource.kind.startsWith('Scheduled') ? ['template'] : []));
  const shared = ['sparkConfigMap', 'hadoopConfigMap', 'batchScheduler'].map((key) => spec.get(key));
  const webhookNeeds = pods.map((group): WebhookNeed => {
    const own = APPLIED_BY_WEBHOOK.map((key) => spec.get(group.role ?? '', key));
    const setting = [...own, ...shared].find(({ exists }) => exists);
    return {
      request: makePodCreationRequest(group),
      server: SERVER,
      severity: setting ? 'warning' : 'info',
      evidence: setting?.keySpan ?? getNameSpan(resource),
      consequence: setting ? `${setting.path} never reaches the pods` : 'settings that only it applies would be lost',
    };
  });
  return { webhookNeeds };
}
