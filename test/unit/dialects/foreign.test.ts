import { describe, expect, test } from 'vitest';
import { deployment, DNS_RULE, object, policy, rayCluster, tcp, yaml } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const [WEB, API, OUTSIDE] = ['ml/Deployment/web', 'ml/Deployment/api', 'ip:203.0.113.7'];
const app = (name: string) => ({ podSelector: { matchLabels: { app: name } } });
const closed = (...policyTypes: string[]) => policy('closed', {}, { policyTypes });
const among = (...objects: object[]) => analyse([deployment('web'), deployment('api'), ...objects]);
const admin = (action: string) =>
  object('policy.networking.k8s.io/v1alpha1', 'AdminNetworkPolicy', 'admin', {
    spec: { priority: 1, subject: { namespaces: {} }, ingress: [{ action, from: [{ namespaces: {} }] }] },
  });

describe('FQDNNetworkPolicy', () => {
  const fqdn = (version: string, rule: object) =>
    object(`networking.gke.io/${version}`, 'FQDNNetworkPolicy', 'hub', { spec: { ...app('web'), egress: [rule] } });

  test.each([
    ['v1alpha1', { matches: [{ name: 'example.com' }] }],
    ['v1alpha3', { to: [{ fqdns: ['example.com'] }] }],
  ])('%s may open its ports to outside hosts, and no pod', (version, rule) => {
    const analysed = among(closed('Egress'), fqdn(version, { ...rule, ports: tcp(443) }));
    expect(analysed.reach(WEB, OUTSIDE, 443)).toBe('unknown');
    const others = [analysed.reach(WEB, OUTSIDE, 80), analysed.reach(WEB, API, 443), analysed.reach(API, OUTSIDE, 443)];
    expect(others).toEqual(['denied', 'denied', 'denied']);
  });

  test('isolates egress, and leaves ingress alone', () => {
    const analysed = among(fqdn('v1alpha1', { matches: [{ name: 'example.com' }] }));
    const verdicts = [analysed.reach(WEB, API, 80), analysed.reach(WEB, OUTSIDE, 80), analysed.reach(API, WEB, 80)];
    expect(verdicts).toEqual(['denied', 'unknown', 'allowed']);
    expect(analysed.reach(WEB, 'pod:kube-system:k8s-app=kube-dns', 53, 'UDP')).toBe('allowed');
  });

  test.each([
    [{}, ['error job-traffic-blocked']],
    ['${SELECTOR}', []],
    [{ matchLabels: '${LABELS}' }, []],
  ])('alone, with the selector %j, cuts workers off and no lookup', (podSelector, findings) => {
    const spec = { podSelector, egress: [{ matches: [{ name: 'example.com' }], ports: tcp(443) }] };
    const alone = object('networking.gke.io/v1alpha1', 'FQDNNetworkPolicy', 'hub', { spec });
    expect(analyse([rayCluster('demo'), alone]).findings()).toEqual(findings);
  });

  test('does not hide a blocked lookup', () => {
    const everyPod = object('networking.gke.io/v1alpha1', 'FQDNNetworkPolicy', 'hub', {
      spec: { podSelector: {}, egress: [{ matches: [{ name: 'example.com' }] }] },
    });
    const inside = policy('p', {}, { policyTypes: ['Egress'], egress: [{ to: [{ podSelector: {} }] }] });
    expect(analyse([rayCluster('demo'), inside, everyPod]).findings()).toEqual(['error dns-blocked']);
  });
});

describe('EKS', () => {
  const cluster = (tier: string, action: string) =>
    object('networking.k8s.aws/v1alpha1', 'ClusterNetworkPolicy', 'c', {
      spec: { tier, priority: 5, subject: { namespaces: {} }, ingress: [{ action, from: [{ namespaces: {} }] }] },
    });

  test('the domains of an ApplicationNetworkPolicy are no pods', () => {
    const spec = { ...app('web'), policyTypes: ['Egress'], egress: [{ to: [{ domainNames: ['*.example.com'] }] }] };
    const analysed = among(
      closed('Egress'),
      object('networking.k8s.aws/v1alpha1', 'ApplicationNetworkPolicy', 'a', { spec }),
    );
    expect([analysed.reach(WEB, OUTSIDE, 443), analysed.reach(WEB, API, 443)]).toEqual(['unknown', 'denied']);
  });

  test('an ApplicationNetworkPolicy alone cuts off what none of its rules could allow', () => {
    const alone = (...more: object[]) => {
      const egress = [{ to: [{ domainNames: ['example.com'] }], ports: tcp(443) }, ...more];
      const spec = { podSelector: {}, policyTypes: ['Egress'], egress };
      const application = object('networking.k8s.aws/v1alpha1', 'ApplicationNetworkPolicy', 'a', { spec });
      return analyse([rayCluster('demo'), application])
        .findings()
        .sort();
    };
    expect(alone()).toEqual(['error dns-blocked', 'error job-traffic-blocked']);
    expect(alone({ to: [{ podSelector: {} }] }, DNS_RULE)).toEqual([]);
  });

  test.each([
    ['Admin', 'Accept', 'unknown'],
    ['Admin', 'Deny', 'denied'],
    ['Admin', 'Pass', 'denied'],
    ['Baseline', 'Accept', 'denied'],
    ['${TIER}', 'Accept', 'unknown'],
    ['Admin', '${ACTION}', 'unknown'],
  ])('a ClusterNetworkPolicy in %s with %s leaves isolated pods %s', (tier, action, verdict) => {
    expect(among(closed('Ingress'), cluster(tier, action)).reach(WEB, API, 80)).toBe(verdict);
  });
});

describe('Antrea', () => {
  const antrea = (spec: object, kind = 'ClusterNetworkPolicy') =>
    object('crd.antrea.io/v1beta1', kind, 'closed', { spec: { priority: 1, appliedTo: [app('api')], ...spec } });
  const allow = (rule: object) => ({ ingress: [{ action: 'Allow', ...rule }] });

  test.each([
    ['all peers', allow({}), 'unknown'],
    ['the caller', allow({ from: [app('web')] }), 'unknown'],
    ['a group', allow({ from: [{ group: 'g' }] }), 'unknown'],
    ['its own namespace', allow({ from: [{ namespaces: { match: 'Self' } }] }), 'unknown'],
    ['a templated list of rules', { ingress: '${RULES}' }, 'unknown'],
    ['a subject of its own', { appliedTo: undefined, ...allow({ appliedTo: [app('api')] }) }, 'unknown'],
    ['another subject', { appliedTo: undefined, ...allow({ appliedTo: [app('web')] }) }, 'denied'],
    ['nodes as its subject', { appliedTo: [{ nodeSelector: {} }], ...allow({}) }, 'denied'],
    ['other pods', allow({ from: [app('db')] }), 'denied'],
    ['a public range', allow({ from: [{ ipBlock: { cidr: '203.0.113.0/24' } }] }), 'denied'],
    ['another port', allow({ ports: [{ protocol: 'TCP', port: 81, endPort: 90 }] }), 'denied'],
    ['ICMP', allow({ protocols: [{ icmp: {} }] }), 'denied'],
    ['egress', { egress: [{ action: 'Allow' }] }, 'denied'],
    ['the baseline tier', { tier: 'baseline', ...allow({}) }, 'denied'],
    ['only Drop and Pass', { ingress: [{ action: 'Drop', ports: tcp(81) }, { action: 'Pass' }] }, 'denied'],
  ])('with %s', (_, spec, verdict) => {
    expect(among(closed('Ingress'), antrea(spec)).reach(WEB, API, 80)).toBe(verdict);
  });

  test('isolates nothing, and a rule that may match hides no later one', () => {
    expect(among(antrea(allow({ from: [app('db')] }))).reach(WEB, API, 80)).toBe('allowed');
    const ingress = [
      { action: 'Allow', from: [{ ipBlock: { cidr: '0.0.0.0/0', except: [{ cidr: '203.0.113.0/24' }] } }] },
      { action: 'Drop' },
    ];
    expect(among(antrea({ ingress })).reach(OUTSIDE, API, 80)).toBe('unknown');
  });

  test('decides before AdminNetworkPolicy, which its Pass skips', () => {
    expect(among(admin('Allow'), antrea({ ingress: [{ action: 'Reject' }] })).reach(WEB, API, 80)).toBe('unknown');
    expect(among(admin('Deny'), antrea({ ingress: [{ action: 'Pass' }] })).reach(WEB, API, 80)).toBe('unknown');
  });

  test('beside a kustomization, its NetworkPolicy is not taken for a patch that lacks a podSelector', () => {
    const analysed = among(closed('Ingress')).write('app/kustomization.yaml', 'resources: []\n');
    expect(analysed.write('app/open.yaml', antrea(allow({}), 'NetworkPolicy')).reach(WEB, API, 80)).toBe('unknown');
  });

  test('its NetworkPolicy is neither validated as, nor an alternative to, the one of Kubernetes', () => {
    const analysed = among(closed('Ingress'), antrea({ ingress: [{ action: 'Drop' }] }, 'NetworkPolicy'));
    expect(analysed.findings('info')).toEqual([]);
    expect(analysed.reach(WEB, API, 80)).toBe('denied');
  });
});

describe.each([
  ['k8s.ovn.org/v1', 'EgressFirewall'],
  ['network.openshift.io/v1', 'EgressNetworkPolicy'],
])('%s %s', (apiVersion, kind) => {
  const firewall = (...egress: object[]) => object(apiVersion, kind, 'default', { spec: { egress } });
  const rule = (type: string, cidrSelector: string) => ({ type, to: { cidrSelector } });

  test('may deny its ranges, and no pod', () => {
    const analysed = among(firewall(rule('Deny', '203.0.113.0/24'), rule('Deny', '10.0.0.0/8')));
    const verdicts = [OUTSIDE, 'ip:198.51.100.1', API].map((to) => analysed.reach(WEB, to, 443));
    expect(verdicts).toEqual(['unknown', 'allowed', 'allowed']);
  });

  test('opens nothing that a policy closes, even when its text is broken', () => {
    const open = firewall(rule('Allow', '0.0.0.0/0'));
    expect(among(closed('Egress'), open).reach(WEB, OUTSIDE, 443)).toBe('denied');
    const broken = `${yaml(open)}  oops: [\n`;
    expect(among(closed('Egress')).write('f.yaml', broken).reach(WEB, OUTSIDE, 443)).toBe('denied');
    expect(among().write('f.yaml', broken).reach(WEB, OUTSIDE, 443)).toBe('unknown');
  });
});
