/** Workspaces with more than one job's graph can hold, for the tests of the preview. */
import {
  defaultDeny,
  deployment,
  env,
  inNamespace,
  namespace,
  pods,
  policy,
  rayCluster,
  service,
  tcp,
  template,
  yaml,
} from './manifests';

const OWN = { 'ray.io/cluster': 'demo' };
const CLIENTS = ['a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'i', 'j'].map((letter) => `client-${letter}`);

const rayClient = (id: string, head = 'demo-head-svc.ml') =>
  deployment(id, env({ RAY_ADDRESS: `ray://${head}:10001` }));
const rayPolicy = (id: string, ...rules: object[]) => {
  const own = { 'ray.io/cluster': id.split('/').at(-1)! };
  return policy(id, own, { ingress: [{ from: [pods(own)] }, ...rules] });
};

/** A Ray cluster with 8 worker groups and 10 clients, of which the last 3 are blocked. */
export const CROWDED_JOB = {
  'ray.yaml': yaml(
    rayCluster('demo', {
      workerGroupSpecs: Array.from({ length: 8 }, (_, at) => ({
        groupName: `gpu-${at}`,
        replicas: 2,
        template: template(),
      })),
    }),
  ),
  'clients.yaml': yaml(...CLIENTS.map((name) => rayClient(name))),
  'policy.yaml': yaml(
    policy('demo', OWN, {
      ingress: [{ from: [pods(OWN)] }, { from: CLIENTS.slice(0, 7).map((app) => pods({ app })), ports: tcp(10001) }],
    }),
  ),
};

const tenant = { namespaceLabels: { tier: 'tenant' } };
const team = (name: string, ...more: object[]) =>
  yaml(
    namespace(name, tenant.namespaceLabels),
    defaultDeny(name),
    rayCluster(`${name}/train`),
    rayClient(`${name}/notebook`, 'train-head-svc'),
    deployment(`${name}/loader`, env({ FEATURES: 'http://features.data:6566' })),
    rayPolicy(`${name}/train`, { from: [pods({ app: 'notebook' })], ports: tcp(10001) }),
    ...more,
  );

/**
 * Four tenants and a feature store. The store blocks `ads`, `vision` lets `speech` in against a promise, and the labels
 * of `legacy` are in no file.
 */
export const TENANTS = {
  '.jobnet.yaml': yaml({
    never: [
      { from: tenant, to: tenant, acrossNamespaces: true, reason: 'Tenants stay apart.' },
      { from: { namespace: 'data' }, to: { namespace: 'ads' }, reason: 'The store never calls back.' },
    ],
  }),
  'ads.yaml': team('ads'),
  'search.yaml': team('search'),
  'speech.yaml': team('speech'),
  'vision.yaml': team(
    'vision',
    rayCluster('vision/tune'),
    rayClient('vision/sweeper', 'tune-head-svc'),
    rayPolicy('vision/tune', { from: [inNamespace('speech')], ports: tcp(8265) }),
  ),
  'legacy.yaml': yaml(deployment('legacy/reports', env({ FEATURES: 'http://features.data:6566' }))),
  'data.yaml': yaml(
    namespace('data'),
    deployment('data/features'),
    service('data/features', [{ port: 6566 }]),
    policy(
      'data/features',
      {},
      {
        ingress: [
          {
            from: [
              ...['search', 'speech', 'vision'].map(inNamespace),
              { namespaceSelector: { matchLabels: { reads: 'features' } } },
            ],
            ports: tcp(6566),
          },
        ],
      },
    ),
  ),
};
