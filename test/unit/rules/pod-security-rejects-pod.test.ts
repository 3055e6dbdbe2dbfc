import { describe, expect, test } from 'vitest';
import { INJECTED, withIstio, written } from '../../support/admission';
import { deployment, namespace, object } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const RULE = 'pod-security-rejects-pod';
const RBAC = 'rbac.authorization.k8s.io/v1';

describe('Pod Security admission', () => {
  const enforcing = (level: string, injection = 'enabled') =>
    namespace('ml', { 'istio-injection': injection, 'pod-security.kubernetes.io/enforce': level });

  test.each([
    ['baseline', undefined, [`info ${RULE}`]],
    ['baseline', false, [`error ${RULE}`]],
    ['baseline', true, []],
    ['privileged', false, []],
  ])('%s with CNI %s is at most one finding for the namespace', (level, cni, findings) => {
    const objects = [enforcing(level), deployment('a'), deployment('b')];
    expect(analyse(withIstio({ cni }, objects)).findings('info')).toEqual(findings);
  });

  test('finds Istio CNI in the workspace, and ignores pods without a sidecar', () => {
    const install = (spec: object) =>
      object('install.istio.io/v1alpha1', 'IstioOperator', 'istio-system/mesh', { spec });
    const findings = (...objects: object[]) => analyse([...objects, deployment('a')]).findings('info');
    expect(findings(enforcing('baseline'), install({ profile: 'default' }))).toEqual([`error ${RULE}`]);
    expect(findings(enforcing('baseline'), install({ components: { cni: { enabled: true } } }))).toEqual([]);
    expect(findings(enforcing('restricted', 'disabled'))).toEqual([]);
  });

  test.each([
    [{ type: 'RuntimeDefault' }, []],
    [{ type: 'Unconfined' }, [`warning ${RULE}`]],
    [{}, [`warning ${RULE}`]],
  ])('restricted with the profile %j from the injector', (seccompProfile, findings) => {
    const values = { global: { proxy: { seccompProfile } } };
    for (const injector of [
      object('v1', 'ConfigMap', 'istio-system/istio-sidecar-injector-1-28', {
        data: { values: JSON.stringify(values) },
      }),
      object('install.istio.io/v1alpha1', 'IstioOperator', 'istio-system/mesh', { spec: { values } }),
    ]) {
      const objects = [enforcing('restricted'), deployment('a'), injector];
      expect(analyse(withIstio({ cni: true }, objects)).findings()).toEqual(findings);
    }
  });

  test('restricted needs a seccomp profile for the whole pod', () => {
    const analysed = analyse(withIstio({ cni: true }, [enforcing('restricted'), deployment('a')]));
    expect(analysed.findings('info')).toEqual([`warning ${RULE}`]);
    const { securityContext } = written(analysed.fix(RULE), 'Deployment').spec.template.spec;
    expect(securityContext).toEqual({ seccompProfile: { type: 'RuntimeDefault' } });
  });
});

const psp = (name: string, allowedCapabilities = ['NET_ADMIN', 'NET_RAW']) =>
  object('policy/v1beta1', 'PodSecurityPolicy', name, {
    spec: { allowedCapabilities, runAsUser: { rule: 'RunAsAny' } },
  });
const USE_MESH = { apiGroups: ['policy'], resources: ['podsecuritypolicies'], resourceNames: ['mesh'], verbs: ['use'] };
const role = (rule: object = {}, kind = 'Role') => object(RBAC, kind, 'use-psp', { rules: [{ ...USE_MESH, ...rule }] });
const binding = (subject: object = {}, roleRef: object = {}, id = 'grant') =>
  object(RBAC, 'RoleBinding', id, {
    roleRef: { kind: 'Role', name: 'use-psp', ...roleRef },
    subjects: [{ kind: 'ServiceAccount', name: 'runner', ...subject }],
  });

describe('the chain to a PodSecurityPolicy', () => {
  const BASE = [INJECTED, psp('mesh'), deployment('api', {}, { serviceAccountName: 'runner' })];

  test.each([
    ['a Role', [role(), binding()]],
    [
      'a ClusterRole and a group',
      [role({}, 'ClusterRole'), binding({ kind: 'Group', name: 'system:serviceaccounts:ml' }, { kind: 'ClusterRole' })],
    ],
    ['wildcards', [role({ resources: ['*'], verbs: ['*'], resourceNames: undefined }), binding()]],
    ['a ClusterRole that is elsewhere', [binding({}, { kind: 'ClusterRole', name: 'psp:privileged' })]],
    ['a templated rule', [role({ apiGroups: ['${A}'], resources: ['${B}'], verbs: ['${C}'] }), binding()]],
    ['a templated subject', [role(), binding({ kind: '${A}', name: '${B}', namespace: '${C}' })]],
    ['a templated group', [role(), binding({ kind: 'Group', name: 'system:serviceaccounts:${A}' })]],
    ['a templated reference', [role(), binding({}, { kind: '${A}', name: '${B}-psp' })]],
    ['a Role with a templated name', [object(RBAC, 'Role', '${A}-psp', { rules: [USE_MESH] }), binding()]],
  ])('holds through %s', (_, chain) => {
    expect(analyse([...BASE, ...chain]).findings('info')).toEqual([]);
  });

  test.each([
    ['no RoleBinding gives it Role "use-psp"', [role()]],
    ['lacks "use" in its verbs', [role({ verbs: ['get'] }), binding()]],
    ['lacks "policy" in its apiGroups', [role({ apiGroups: [''] }), binding()]],
    ['"mseh" instead of "mesh"', [role({ resourceNames: ['mseh'] }), binding()]],
    ['refers to Role "use-psp", which is not in the workspace', [binding()]],
    ['refers to ClusterRole "use-psp"', [role(), binding({}, { kind: 'ClusterRole' })]],
    ['-builder" instead', [role(), binding({ name: 'ci-${A}-builder' })]],
    ['grants it to "other/runner" instead', [role(), binding({ namespace: 'other' })]],
    [
      'is in namespace "other"',
      [role({}, 'ClusterRole'), binding({ namespace: 'ml' }, { kind: 'ClusterRole' }, 'other/grant')],
    ],
  ])('names and mends the link: %s', (text, chain) => {
    const analysed = analyse([...BASE, ...chain]);
    expect(analysed.finding(RULE)).toMatchObject({ severity: 'warning', message: expect.stringContaining(text) });
    expect(analysed.fix(RULE).findings('info')).toEqual([]);
  });

  test('only informs about a missing Role that may be for something else', () => {
    const analysed = analyse([...BASE, binding({}, { name: 'runner' })]);
    expect(analysed.findings('info')).toEqual([`info ${RULE}`]);
    expect(analysed.finding(RULE).message).toContain('Role "runner", which is not in the workspace');
  });

  test('does not matter without a policy in the workspace, or with Istio CNI', () => {
    expect(analyse([INJECTED, deployment('api')]).findings('info')).toEqual([]);
    expect(analyse(withIstio({ cni: true }, BASE)).findings('info')).toEqual([]);
  });
});

describe('a Domino cluster', () => {
  const cluster = (spec: object) =>
    object('distributed-compute.dominodatalab.com/v1alpha1', 'MPICluster', 'lab', { spec });
  const judge = (...objects: object[]) => analyse(withIstio({ nativeSidecars: true }, [INJECTED, ...objects]));
  const [NAMED, OWN] = [{ podSecurityPolicy: 'mesh' }, { serviceAccount: { name: 'runner' } }];

  test('may name a policy, which has to admit the init container', () => {
    expect(judge(cluster(NAMED), psp('mesh')).findings('info')).toEqual([]);
    expect(judge(cluster(NAMED)).findings('info')).toEqual([]);
    expect(judge(cluster(NAMED), psp('mesh', ['NET_RAW', '${MORE}'])).findings('info')).toEqual([]);
    expect(judge(cluster(NAMED), psp('mesh', ['NET_RAW'])).finding(RULE).message).toContain(
      '"mesh" forbids NET_ADMIN.',
    );
    const misspelt = judge(cluster({ podSecurityPolicy: 'mseh' }), psp('mesh'));
    expect(written(misspelt.fix(RULE), 'MPICluster').spec).toEqual(NAMED);
  });

  test('may have an account with its own chain', () => {
    expect(judge(cluster(OWN), psp('mesh'), role(), binding()).findings('info')).toEqual([]);
    expect(judge(cluster({ ...OWN, ...NAMED }), psp('mesh'), role(), binding()).findings('info')).toEqual([]);
  });

  test('does not grant the named policy to an account of its own, in the mesh or not', () => {
    const analysed = analyse([cluster({ ...OWN, ...NAMED }), psp('mesh')]);
    expect(analysed.finding(RULE)).toMatchObject({ severity: 'warning', marked: 'runner' });
    expect(written(analysed.fix(RULE), 'RoleBinding').subjects).toEqual([
      { kind: 'ServiceAccount', name: 'runner', namespace: 'ml' },
    ]);
  });

  test('may get the named policy from a role that is elsewhere', () => {
    const boundTo = (roleRef: object) => analyse([cluster({ ...OWN, ...NAMED }), psp('mesh'), binding({}, roleRef)]);
    expect(boundTo({ kind: 'ClusterRole', name: 'platform' }).findings('info')).toEqual([]);
    expect(boundTo({ name: 'runner' }).findings('info')).toEqual([`info ${RULE}`]);
  });

  test('may have neither', () => {
    expect(judge(cluster({})).findings('info')).toEqual([`info ${RULE}`]);
    expect(written(judge(cluster({}), psp('mesh')).fix(RULE), 'MPICluster').spec).toEqual(NAMED);
    expect(analyse([cluster({})]).findings()).toEqual([]);
  });
});
