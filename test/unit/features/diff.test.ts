import { describe, expect, test } from 'vitest';
import { compareModels } from '../../../server/src/features/diff';
import { diffMarkdown, diffText } from '../../../server/src/features/diff-report';
import { trainingRuntime } from '../../support/jobs';
import {
  defaultDeny,
  deployment,
  env,
  inNamespace,
  namespace,
  object,
  pods,
  policy,
  service,
  tcp,
} from '../../support/manifests';
import { analyse } from '../../support/workspace';

function compare(before: object[], after: object[]) {
  return compareModels(analyse(before).model, analyse(after).model);
}

function reportOf(before: object[], after: object[]) {
  return { sections: [{ ...compare(before, after), environments: [] }], notes: [], describePlace: () => 'all.yaml:1' };
}

/** The lines of the text format that name a connection. */
function changes(before: object[], after: object[]) {
  return diffText(reportOf(before, after))
    .filter((line) => /^ {2}\S/.test(line))
    .map((line) => line.trim());
}

const api = deployment('api');
const admitting = (...ingress: object[]) => policy('api', { app: 'api' }, { ingress });

describe('connections', () => {
  test('a change that means the same changes nothing', () => {
    const web = deployment('web');
    const from = [pods({ app: 'web' })];
    const split = admitting({ from, ports: tcp(81) }, { from, ports: tcp(80) });
    expect(changes([api, web, admitting({ from, ports: tcp(80, 81) })], [split, web, api])).toEqual([]);
  });

  test('a moved port opens one connection and closes another', () => {
    const on = (port: number) => [
      api,
      deployment('web'),
      admitting({ from: [pods({ app: 'web' })], ports: tcp(port) }),
    ];
    expect(changes(on(80), on(443))).toEqual([
      '+ ml/Deployment/web -> ml/Deployment/api: port 443',
      '- ml/Deployment/web -> ml/Deployment/api: port 80',
    ]);
  });

  test('a rule without peers opens a port to strangers and outside addresses', () => {
    expect(changes([api, admitting()], [api, admitting({ ports: tcp(80) })])).toEqual([
      '+ outside addresses -> ml/Deployment/api: port 80',
      '+ strangers in another namespace -> ml/Deployment/api: port 80',
      '+ strangers in ml -> ml/Deployment/api: port 80',
    ]);
  });

  test('a peer that the workspace lacks still shows', () => {
    const rule = { from: [pods({ app: 'prometheus' }, 'monitoring')], ports: tcp(8080) };
    expect(changes([api, admitting()], [api, admitting(rule)])).toEqual([
      '+ pods with app=prometheus in monitoring -> ml/Deployment/api: port 8080',
    ]);
  });

  test('a policy for pods that the workspace lacks still shows', () => {
    expect(changes([], [defaultDeny()])).toContain('- outside addresses -> strangers in ml: all ports');
  });

  test('a dropped exception opens just that range', () => {
    const to = (except?: string[]) => [
      api,
      policy('api', { app: 'api' }, { egress: [{ to: [{ ipBlock: { cidr: '0.0.0.0/0', except } }], ports: tcp(80) }] }),
    ];
    expect(changes(to(['169.254.0.0/16']), to())).toEqual(['+ ml/Deployment/api -> ip:169.254.0.0/16: port 80']);
  });

  test('a namespace label changes connections with no change to a policy', () => {
    const rule = { from: [{ namespaceSelector: { matchLabels: { team: 'a' } } }], ports: tcp(80) };
    const labelled = (team: string) => [api, admitting(rule), deployment('shop/web'), namespace('shop', { team })];
    expect(changes(labelled('b'), labelled('a'))).toEqual([
      '+ strangers in shop -> ml/Deployment/api: port 80',
      '+ shop/Deployment/web -> ml/Deployment/api: port 80',
    ]);
  });

  test('what rests on unknown labels is only a maybe', () => {
    const rule = { from: [{ namespaceSelector: { matchLabels: { team: 'a' } } }], ports: tcp(80) };
    const rest = [api, deployment('shop/web')];
    expect(changes([...rest, admitting()], [...rest, admitting(rule)])).toContain(
      '+ shop/Deployment/web -> ml/Deployment/api: maybe port 80',
    );
  });

  test('a new workload gains what the policies give it', () => {
    const rest = [api, admitting({ from: [inNamespace('ml')], ports: tcp(80) })];
    expect(changes(rest, [...rest, deployment('web')])).toContain('+ ml/Deployment/web -> ml/Deployment/api: port 80');
  });
});

describe('flows', () => {
  const calling = [api, service('api', [{ port: 80 }]), deployment('web', env({ API: 'http://api' }))];
  const flow = { from: 'ml/Deployment/web', to: 'ml/Deployment/api', kind: 'service' };

  test('are broken by a new policy, and mended by its removal', () => {
    expect(compare(calling, [...calling, admitting()])).toMatchObject({ broken: [flow], mended: [] });
    expect(compare([...calling, admitting()], calling)).toMatchObject({ broken: [], mended: [flow] });
  });

  test('that were blocked already are not news, and nor are those that are gone', () => {
    const blocked = [...calling, admitting()];
    expect(compare(blocked, [...blocked, defaultDeny()])).toMatchObject({ broken: [], mended: [] });
    expect(compare(blocked, [api, admitting()])).toMatchObject({ broken: [], mended: [] });
  });
});

describe('Markdown', () => {
  test('keeps names from manifests as text', () => {
    const odd = deployment('a|b`<img>\n# c');
    expect(diffMarkdown(reportOf([odd], [odd, defaultDeny()]))).toContain(
      '| `outside addresses` | `` ml/Deployment/a\\|b`<img> # c `` | all ports |',
    );
  });

  test('says how much of a long table it leaves out', () => {
    const many = Array.from({ length: 6 }, (_, at) => deployment(`app-${at}`));
    expect(diffMarkdown(reportOf(many, [...many, defaultDeny()])).at(-1)).toBe(
      'And 14 more, which the text format lists.',
    );
  });
});

test('a cluster-wide runtime brings no strangers of its own', () => {
  const { opened } = compareModels(analyse([]).model, analyse([trainingRuntime('torch')]).model);
  const strangers = opened.map(({ from }) => from).filter((from) => from.startsWith('pod:'));
  expect(strangers).toEqual(['pod:any-other-namespace']);
});

describe('other dialects', () => {
  const cilium = (...egress: object[]) =>
    object('cilium.io/v2', 'CiliumNetworkPolicy', 'p', {
      spec: { endpointSelector: { matchLabels: { app: 'api' } }, egress },
    });
  const lookups = {
    toEndpoints: [{}],
    toPorts: [{ ports: [{ port: '53' }], rules: { dns: [{ matchPattern: '*' }] } }],
  };
  const https = [{ ports: [{ port: '443', protocol: 'TCP' }] }];

  test('a changed domain is an end of its own', () => {
    const to = (matchName: string) => [api, cilium(lookups, { toFQDNs: [{ matchName }], toPorts: https })];
    expect(changes(to('a.example'), to('b.example'))).toEqual([
      '+ ml/Deployment/api -> host:b.example: port 443',
      '- ml/Deployment/api -> host:a.example: port 443',
    ]);
  });

  test('so is the API server', () => {
    const after = cilium(lookups, { toEntities: ['kube-apiserver'], toPorts: https });
    expect(changes([api, cilium(lookups)], [api, after])).toEqual(['+ ml/Deployment/api -> api-server: port 443']);
  });

  test('a Service that a rule names moves the connection with its selector', () => {
    const rest = [
      api,
      deployment('a'),
      deployment('b'),
      cilium({ toServices: [{ k8sService: { serviceName: 'db', namespace: 'ml' } }] }),
    ];
    const leadingTo = (app: string) => [...rest, service('db', [{ port: 80 }], { selector: { app } })];
    expect(changes(leadingTo('a'), leadingTo('b'))).toEqual([
      '+ ml/Deployment/api -> ml/Deployment/b: all ports',
      '- ml/Deployment/api -> ml/Deployment/a: all ports',
    ]);
  });

  test('each alternative of a selector gets a pod', () => {
    const calico = (...ingress: object[]) =>
      object('projectcalico.org/v3', 'NetworkPolicy', 'p', {
        spec: { selector: "app == 'api'", types: ['Ingress'], ingress },
      });
    const after = calico({ action: 'Allow', source: { selector: "role == 'a' || role == 'b'" } });
    expect(changes([api, calico()], [api, after])).toEqual([
      '+ pods with role=a in ml -> ml/Deployment/api: all ports',
      '+ pods with role=b in ml -> ml/Deployment/api: all ports',
    ]);
  });
});
