import { describe, expect, test } from 'vitest';
import { proveFixes } from '../../../server/src/analysis/fixes/offers';
import { flinkDeployment, sparkApplication } from '../../support/jobs';
import { deployment, DNS_RULE, env, object, policy, tcp, template } from '../../support/manifests';
import { preview } from '../../support/preview';
import { analyse } from '../../support/workspace';
import { generate } from '../generate/support';

const RBAC = 'rbac.authorization.k8s.io';
const APP = 'ml/Deployment/app';
const limited = (...egress: object[]) =>
  policy('p', { app: 'app' }, { policyTypes: ['Egress'], egress: [DNS_RULE, ...egress] });
const runningAs = (name: string, container = {}, spec = {}) =>
  deployment(name, container, { serviceAccountName: 'robot', ...spec });
const account = (annotations = {}, rest = {}) => ({
  ...object('v1', 'ServiceAccount', 'robot', rest),
  metadata: { name: 'robot', namespace: 'ml', annotations },
});
const binding = (name: string, subject: object = { kind: 'ServiceAccount', name: 'robot' }) =>
  object(`${RBAC}/v1`, 'RoleBinding', 'robot', { roleRef: { kind: 'Role', name }, subjects: [subject] });
const granted = (...verbs: string[]) => [
  object(`${RBAC}/v1`, 'Role', 'robot', { rules: [{ apiGroups: [''], resources: ['pods'], verbs }] }),
  binding('robot'),
];
const toBlock = (cidr: string, ...ports: number[]) => ({ to: [{ ipBlock: { cidr } }], ports: tcp(...ports) });

describe('the API server, for a bound account', () => {
  const [WARNING, NOTE] = [['warning api-server-blocked'], ['info api-server-blocked']];
  const OFF = { automountServiceAccountToken: false };
  const projected = (serviceAccountToken: object) => ({
    ...OFF,
    volumes: [{ name: 'token', projected: { sources: [{ serviceAccountToken }] } }],
  });
  const user = { kind: 'User', name: 'system:serviceaccount:ml:robot' };

  test.each([
    ['that watches', [runningAs('app'), ...granted('watch')], WARNING],
    ['that only reads', [runningAs('app'), ...granted('get')], NOTE],
    [
      'that runs kubectl',
      [runningAs('app', { command: ['sh', '-c', 'kubectl get pods'] }), ...granted('get')],
      WARNING,
    ],
    ['that others share', [runningAs('app'), runningAs('other'), ...granted('watch')], NOTE],
    ['whose role is elsewhere', [runningAs('app'), binding('reader')], NOTE],
    ['that is bound as a user', [runningAs('app'), binding('reader', user)], NOTE],
    ['that is the default', [deployment('app'), binding('edit', { kind: 'ServiceAccount', name: 'default' })], NOTE],
    ['that no file binds', [runningAs('app')], []],
    ['that no file binds, and that runs kubectl', [runningAs('app', { command: ['kubectl', 'get', 'pods'] })], NOTE],
    ['that no file binds, and that names it', [runningAs('app', env({ A: 'https://kubernetes.default.svc' }))], NOTE],
    ['that may only use a policy', [runningAs('app'), ...granted('use')], []],
    ['that is bound to an SCC', [runningAs('app'), binding('system:openshift:scc:anyuid')], []],
    [
      'of another namespace',
      [runningAs('app'), binding('edit', { kind: 'ServiceAccount', name: 'robot', namespace: 'x' })],
      [],
    ],
    ['whose pods mount no token', [runningAs('app', {}, OFF), ...granted('watch')], []],
    ['that mounts no token', [runningAs('app'), account({}, OFF), ...granted('watch')], []],
    [
      'whose pods overrule it',
      [runningAs('app', {}, { automountServiceAccountToken: true }), account({}, OFF), ...granted('watch')],
      WARNING,
    ],
    ['with a projected token', [runningAs('app', {}, projected({ path: 't' })), ...granted('watch')], WARNING],
    [
      'with a token for Vault',
      [runningAs('app', {}, projected({ path: 't', audience: 'vault' })), ...granted('watch')],
      [],
    ],
  ])('%s', (_, objects, expected) => {
    expect(analyse([...objects, limited()]).findings('info')).toEqual(expected);
    const { after } = generate(objects, { namespace: 'ml', egress: true });
    expect(after.reach(APP, 'ip:10.0.0.2', 443)).toBe(expected.length > 0 ? 'allowed' : 'denied');
  });

  test('has a safe fix only where the need is plain', () => {
    const isFixSafe = (verb: string) => {
      const analysed = analyse({
        '.jobnet.yaml': { cluster: { apiServer: { addresses: ['10.0.0.2'], ports: [443] } } },
        'all.yaml': [runningAs('app'), ...granted(verb), limited()],
      });
      const [fix] = proveFixes(analysed.workspace, analysed.finding('api-server-blocked'));
      return fix!.safety === 'safe';
    };
    expect([isFixSafe('watch'), isFixSafe('get')]).toEqual([true, false]);
  });

  test('follows an edit of the binding', () => {
    const analysed = analyse({ 'app.yaml': [runningAs('app'), limited()], 'rbac.yaml': granted('watch') });
    expect(analysed.findings()).toEqual(WARNING);
    expect(analysed.write('rbac.yaml', '').findings('info')).toEqual([]);
  });
});

describe('cloud identity', () => {
  const BLOCKED = ['warning egress-blocked'];
  const google = [runningAs('app'), account({ 'iam.gke.io/gcp-service-account': 'robot@example.com' })];
  const irsa = account({ 'eks.amazonaws.com/role-arn': 'arn:aws:iam::1:role/robot' });
  const pod = template({ app: 'app', 'azure.workload.identity/use': 'true' });
  const azure = object('batch/v1', 'Job', 'app', { spec: { template: pod } });
  const allBut = (cidr: string) => ({ to: [{ ipBlock: { cidr: '0.0.0.0/0', except: [cidr] } }] });

  test.each([
    ['no rule', [], BLOCKED],
    ['the address of Dataplane V2', [toBlock('169.254.169.254/32', 80)], []],
    ['the address without it', [toBlock('169.254.169.252/32', 988)], []],
    ['another port', [toBlock('169.254.169.254/32', 443)], BLOCKED],
    ['all but the metadata address', [allBut('169.254.169.254/32')], BLOCKED],
  ])('on GKE, with %s', (_, rules, expected) => {
    expect(analyse([...google, limited(...rules)]).findings()).toEqual(expected);
  });

  test('on GKE, is inferred from a node pool with Workload Identity', () => {
    const pooled = runningAs('app', {}, { nodeSelector: { 'iam.gke.io/gke-metadata-server-enabled': 'true' } });
    expect(analyse([pooled, limited()]).findings('info')).toEqual(['info egress-blocked']);
  });

  test('under Calico, passes a rule for all but the metadata address', () => {
    const files = {
      '.jobnet.yaml': { cluster: { plugin: 'calico' } },
      'all.yaml': [...google, limited(allBut('169.254.169.254/32'))],
    };
    expect(analyse(files).findings()).toEqual([]);
  });

  test('is fixed for both data planes, and is only a note on a shared account', () => {
    const fixed = analyse([...google, limited()]).fix('egress-blocked');
    expect([fixed.reach(APP, 'ip:169.254.169.254', 80), fixed.reach(APP, 'ip:169.254.169.252', 988)]).toEqual([
      'allowed',
      'allowed',
    ]);
    expect(analyse([...google, runningAs('other'), limited()]).findings('info')).toEqual(['info egress-blocked']);
  });

  test.each([
    ['IRSA', [runningAs('app'), irsa], 'no credentials for AWS'],
    ['Azure', [azure], 'no token for Azure'],
  ])('with %s needs the token service', (_, objects, loss) => {
    expect(analyse([...objects, limited()]).findings()).toEqual(BLOCKED);
    expect(analyse([...objects, limited({ ports: tcp(443) })]).findings()).toEqual([]);
    expect(generate(objects, { namespace: 'ml', egress: true }).remarks).toContain(loss);
  });

  test('goes to a private endpoint that is configured, and not past a proxy', () => {
    const config = { destinations: { sts: { serves: ['sts.amazonaws.com'], addresses: ['10.0.8.0/24'] } } };
    const { after } = generate(
      { '.jobnet.yaml': config, 'all.yaml': [runningAs('app'), irsa] },
      { namespace: 'ml', egress: true },
    );
    expect(after.reach(APP, 'ip:10.0.8.9', 443)).toBe('allowed');
    expect(
      analyse([runningAs('app', env({ HTTPS_PROXY: 'http://10.1.1.1:3128' })), irsa, limited()]).findings(),
    ).toEqual([]);
  });

  test('is not drawn as blocked where it is only a hint', () => {
    const drawn = (...objects: object[]) =>
      JSON.stringify(
        preview(analyse({ '.jobnet.yaml': { cluster: { platform: 'eks' } }, 'all.yaml': [...objects, limited()] })),
      );
    expect(drawn(runningAs('app'))).not.toContain('Pod Identity agent');
    const stated = env({ AWS_CONTAINER_CREDENTIALS_FULL_URI: 'http://169.254.170.23/v1/credentials' });
    expect(drawn(runningAs('app', stated))).toContain('Pod Identity agent');
  });

  test('gives named accounts the agent of EKS, and nobody the metadata address for the platform alone', () => {
    const generated = (platform: string) =>
      generate(
        { '.jobnet.yaml': { cluster: { platform } }, 'all.yaml': [runningAs('app'), deployment('plain')] },
        { namespace: 'ml', egress: true },
      ).after;
    expect(generated('eks').reach(APP, 'ip:169.254.170.23', 80)).toBe('allowed');
    expect(generated('eks').reach('ml/Deployment/plain', 'ip:169.254.170.23', 80)).toBe('denied');
    for (const platform of ['eks', 'gke', 'aks'])
      expect(generated(platform).reach(APP, 'ip:169.254.169.254', 80)).toBe('denied');
  });
});

describe('an account that the resource names', () => {
  const robot = [account({ 'iam.gke.io/gcp-service-account': 'robot@example.com' }), ...granted('watch')];
  const driver = { serviceAccount: 'robot' };
  const sparkConf = { 'spark.kubernetes.authenticate.driver.serviceAccountName': 'robot' };
  const [EXECUTOR, TASK_MANAGER] = ['SparkApplication/a/executor', 'FlinkDeployment/a/taskmanager'];
  const ownSetting = { 'kubernetes.taskmanager.service-account': 'other' };

  test.each([
    [EXECUTOR, 'allowed', sparkApplication('a', { driver })],
    [EXECUTOR, 'allowed', sparkApplication('a', { driver: {}, sparkConf })],
    [EXECUTOR, 'denied', sparkApplication('a', { driver, executor: { serviceAccount: 'other' } })],
    [
      EXECUTOR,
      'denied',
      sparkApplication('a', { driver, executor: { template: { spec: { serviceAccountName: 'b' } } } }),
    ],
    [TASK_MANAGER, 'allowed', flinkDeployment('a', driver)],
    [TASK_MANAGER, 'denied', flinkDeployment('a', { ...driver, flinkConfiguration: ownSetting })],
  ])('leaves %s %s at the metadata server, and never gives it the roles', (id, verdict, job) => {
    const { after } = generate([job, ...robot], { namespace: 'ml', egress: true });
    expect(after.reach(`ml/${id}`, 'ip:169.254.169.254', 80)).toBe(verdict);
    expect(after.reach(`ml/${id}`, 'ip:10.0.0.2', 443)).toBe('denied');
  });

  test('is a warning for a whole job that loses its identity, and a note where some of its pods keep it', () => {
    const job = sparkApplication('a', { driver, executor: driver });
    const rules = [DNS_RULE, { to: [{ podSelector: {} }] }, { ports: tcp(443, 6443) }];
    const findings = (labels: Record<string, string>) =>
      analyse([job, ...robot, policy('p', labels, { policyTypes: ['Egress'], egress: rules })]).findings('info');
    expect([findings({}), findings({ 'spark-role': 'executor' })]).toEqual([
      ['warning egress-blocked'],
      ['info egress-blocked'],
    ]);
  });

  test('is still the own of a driver whose executors inherit it', () => {
    const closed = policy('p', {}, { policyTypes: ['Egress'], egress: [DNS_RULE] });
    const findings = analyse([sparkApplication('a', { driver }), ...robot, closed]).findings();
    expect(findings).toContain('warning egress-blocked');
  });
});
