import { expect, test } from 'vitest';
import { deployment, env, namespace, rayCluster, service } from '../../support/manifests';
import { analyse } from '../../support/workspace';
import { STORED, tier, V3 } from './calico-objects';

const web = (id = 'web') => deployment(id, env({ DB: 'postgres://db.ml:5432' }));
const DB = [
  namespace('ml'),
  deployment('db', { ports: [{ name: 'postgres', containerPort: 6432 }] }),
  service('db', [{ port: 5432, targetPort: 6432 }]),
];
const APPS = [...DB, web()];

const header = (kind = 'NetworkPolicy', name = 'db', apiVersion = V3) =>
  `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata: {name: ${name}${kind === 'NetworkPolicy' ? ', namespace: ml' : ''}}\nspec:\n`;

/** The spec after the preferred fix, which has to leave nothing to report. */
function fixed(rule: string, spec: string, { objects = APPS as object[], head = header(), title = '' } = {}) {
  const analysed = analyse({ 'all.yaml': objects, 'policy.yaml': head + spec });
  expect(analysed.fix(rule, title).findings()).toEqual([]);
  return `\n${analysed.text('policy.yaml').slice(head.length)}`;
}

test('a rule goes ahead of the Deny that matches and of its Log, and behind a Deny that does not', () => {
  const spec = `  selector: app == 'db'
  ingress:
    - action: Deny
      source: {selector: "app == 'db'"}
    # Say who is turned away.
    - action: Log
    - action: Deny
`;
  expect(fixed('service-traffic-blocked', spec)).toMatchInlineSnapshot(`
    "
      selector: app == 'db'
      ingress:
        - action: Deny
          source: {selector: "app == 'db'"}
        # Deployment "web" calls Service "db".
        - action: Allow
          protocol: TCP
          source:
            selector: app == 'web'
          destination:
            ports:
              - 6432
        # Say who is turned away.
        - action: Log
        - action: Deny
    "
  `);
});

test('a rule in a global policy names the namespace of its peer', () => {
  const spec = "  selector: app == 'db' && projectcalico.org/namespace == 'ml'\n  types: [Ingress]\n";
  const options = { head: header('GlobalNetworkPolicy') };
  expect(fixed('service-traffic-blocked', spec, options)).toMatchInlineSnapshot(`
    "
      selector: app == 'db' && projectcalico.org/namespace == 'ml'
      types: [Ingress]
      ingress:
        # Deployment "web" calls Service "db".
        - action: Allow
          protocol: TCP
          source:
            namespaceSelector: projectcalico.org/name == 'ml'
            selector: app == 'web'
          destination:
            ports:
              - 6432
    "
  `);
});

test('a global policy that covers other pods gets a neighbour', () => {
  const spec = "  selector: app == 'db'\n  types: [Ingress]\n";
  expect(fixed('service-traffic-blocked', spec, { head: header('GlobalNetworkPolicy') })).toMatchInlineSnapshot(`
    "
      selector: app == 'db'
      types: [Ingress]
    ---
    apiVersion: projectcalico.org/v3
    kind: NetworkPolicy
    metadata:
      name: db-allow-service
      namespace: ml
    spec:
      selector: app == 'db'
      types: [Ingress]
      ingress:
        # Deployment "web" calls Service "db".
        - action: Allow
          protocol: TCP
          source:
            selector: app == 'web'
          destination:
            ports:
              - 6432
    "
  `);
});

test('a new policy joins the tier that blocks, ahead of the Deny', () => {
  const spec =
    '  tier: security\n  order: 10\n  types: [Ingress]\n  namespaceSelector: projectcalico.org/name == "ml"\n  ingress: [{action: Deny}]\n';
  const [objects, head] = [
    [...APPS, tier('security', { order: 1 })],
    header('GlobalNetworkPolicy', 'security.all', STORED),
  ];
  expect(fixed('service-traffic-blocked', spec, { objects, head })).toMatchInlineSnapshot(`
    "
      tier: security
      order: 10
      types: [Ingress]
      namespaceSelector: projectcalico.org/name == "ml"
      ingress: [{action: Deny}]
    ---
    apiVersion: crd.projectcalico.org/v1
    kind: NetworkPolicy
    metadata:
      name: security.db-allow-service
      namespace: ml
    spec:
      tier: security
      order: 9
      selector: app == 'db'
      types: [Ingress]
      ingress:
        # Deployment "web" calls Service "db".
        - action: Allow
          protocol: TCP
          source:
            selector: app == 'web'
          destination:
            ports:
              - 6432
    "
  `);
});

test('the DNS rule takes one rule for each protocol', () => {
  expect(fixed('dns-blocked', '  types: [Egress]\n', { objects: [deployment('web')] })).toMatchInlineSnapshot(`
    "
      types: [Egress]
      egress:
        # Pods look up names in cluster DNS.
        - action: Allow
          protocol: TCP
          destination:
            namespaceSelector: projectcalico.org/name == 'kube-system'
            selector: k8s-app == 'kube-dns'
            ports:
              - 53
        - action: Allow
          protocol: UDP
          destination:
            namespaceSelector: projectcalico.org/name == 'kube-system'
            selector: k8s-app == 'kube-dns'
            ports:
              - 53
    "
  `);
});

const rule = (source: string, port = '6432', protocol = 'TCP') =>
  `  selector: app == 'db'\n  ingress:\n    - action: Allow\n      protocol: ${protocol}\n      source:\n        ${source}\n      destination: {ports: [${port}]}\n`;
const FROM_WEB = "selector: app == 'web'";

test.each([
  [
    'selector-matches-nothing',
    rule('selector: "!has(x) && app == \'wbe\'"'),
    rule('selector: "!has(x) && app == \'web\'"'),
  ],
  [
    'namespace-label-unset',
    rule("namespaceSelector: name == 'ml'"),
    rule("namespaceSelector: kubernetes.io/metadata.name == 'ml'"),
  ],
  ['service-port-in-policy', rule(FROM_WEB, '5432'), rule(FROM_WEB)],
  ['named-port-unknown', rule(FROM_WEB, 'postgers'), rule(FROM_WEB, 'postgres')],
  ['protocol-mismatch', rule(FROM_WEB, '6432', 'UDP'), rule(FROM_WEB)],
  ['service-traffic-blocked', rule(FROM_WEB, '22'), rule(FROM_WEB, '22, 6432')],
  [
    'policy-type-missing',
    `  types: [Egress]\n  egress: [{action: Allow}]\n${rule(FROM_WEB)}`,
    `  types: [Egress, Ingress]\n  egress: [{action: Allow}]\n${rule(FROM_WEB)}`,
  ],
])('%s is mended in place', (id, before, after) => {
  expect(fixed(id, before, { title: /^(service-port|protocol)/.test(id) ? "Use the pod's" : '' })).toBe(`\n${after}`);
});

test('a slip is marked inside its selector', () => {
  const analysed = analyse({
    'all.yaml': APPS,
    'policy.yaml': header() + rule("selector: has(app) && app in {'wbe'}"),
  });
  expect(analysed.findings()).toEqual(['warning selector-matches-nothing']);
  expect(analysed.finding('selector-matches-nothing').marked).toBe('wbe');
});

test('a peer in another namespace gets a namespaceSelector', () => {
  const objects = [...DB, namespace('shop'), web('shop/web')];
  expect(fixed('selector-matches-nothing', rule(FROM_WEB), { objects })).toMatchInlineSnapshot(`
    "
      selector: app == 'db'
      ingress:
        - action: Allow
          protocol: TCP
          source:
            selector: app == 'web'
            namespaceSelector: projectcalico.org/name == 'shop'
          destination: {ports: [6432]}
    "
  `);
});

test.each([
  ['with a list of ports', '    - action: Allow\n      protocol: TCP\n      destination: {ports: ["8000:8300"]}\n'],
  ['for every protocol', '    - action: Allow\n'],
])('an exposed port is taken out of a rule %s', (_, wide) => {
  const own = '    - action: Allow\n      source: {selector: "ray.io/cluster == \'demo\'"}\n';
  const spec = `  selector: ray.io/cluster == 'demo'\n  ingress:\n${own}${wide}`;
  const analysed = analyse({
    'all.yaml': [rayCluster('demo'), deployment('shop/other')],
    'policy.yaml': header() + spec,
  });
  const reach = (port: number) => analysed.reach('shop/Deployment/other', 'ml/RayCluster/demo/head', port);
  expect([reach(8265), reach(8100)]).toEqual(['allowed', 'allowed']);
  analysed.fix('unauthenticated-port-exposed');
  expect([reach(8265), reach(8100)]).toEqual(['denied', 'allowed']);
  expect(analysed.findings()).toEqual([]);
});

test('the API server is named by its Service, and a Deny for one address stays in front', () => {
  const operator = deployment('operator', { image: 'quay.io/kuberay/operator:v1.4.0' });
  const spec = `  selector: app == 'operator'
  egress:
    - {action: Deny, destination: {nets: [169.254.169.254/32]}}
    - {action: Deny}
`;
  const analysed = analyse({ 'all.yaml': operator, 'policy.yaml': header() + spec });
  expect(analysed.fix('api-server-blocked').fix('dns-blocked').findings()).toEqual([]);
  expect(analysed.text('policy.yaml').match(/254\/32|name: kubernetes|UDP|Deny\}/g)).toEqual([
    '254/32',
    'name: kubernetes',
    'UDP',
    'Deny}',
  ]);
});

test("a Service's labels give way to those of its pods, and the other terms stay", () => {
  const labelled = {
    ...service('web', [{ port: 80 }]),
    metadata: { name: 'web', namespace: 'ml', labels: { svc: 'front' } },
  };
  const rest = '(has(a) || !has(b))';
  const text = fixed('selector-matches-nothing', rule(`selector: svc == 'front' && ${rest}`), {
    objects: [...APPS, labelled],
  });
  expect(text).toBe(`\n${rule(`selector: app == 'web' && ${rest}`)}`);
});
