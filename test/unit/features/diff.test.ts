import { describe, expect, test } from 'vitest';
import { compareModels } from '../../../server/src/features/diff/compare';
import { formatDiffMarkdown, formatDiffText } from '../../../server/src/features/diff/print';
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
  rayCluster,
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
  return formatDiffText(reportOf(before, after))
    .filter((line) => /^ {2}[+-]/.test(line))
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
      '+ ml/Deployment/web may now reach ml/Deployment/api on port 443',
      '- ml/Deployment/web may no longer reach ml/Deployment/api on port 80',
    ]);
  });

  test('a rule without peers opens a port to strangers and outside addresses', () => {
    expect(changes([api, admitting()], [api, admitting({ ports: tcp(80) })])).toEqual([
      '+ outside addresses and every pod may now reach ml/Deployment/api on port 80',
    ]);
  });

  test('a peer that the workspace lacks still shows', () => {
    const rule = { from: [pods({ app: 'prometheus' }, 'monitoring')], ports: tcp(8080) };
    expect(changes([api, admitting()], [api, admitting(rule)])).toEqual([
      '+ pods with app=prometheus in monitoring may now reach ml/Deployment/api on port 8080',
    ]);
  });

  test('a policy for pods that the workspace lacks still shows', () => {
    expect(changes([], [defaultDeny()])).toContain(
      '- outside addresses and every pod may no longer reach every pod in ml on all ports',
    );
  });

  test('a dropped exception opens just that range', () => {
    const to = (except?: string[]) => [
      api,
      policy('api', { app: 'api' }, { egress: [{ to: [{ ipBlock: { cidr: '0.0.0.0/0', except } }], ports: tcp(80) }] }),
    ];
    expect(changes(to(['169.254.0.0/16']), to())).toEqual([
      '+ ml/Deployment/api may now reach ip:169.254.0.0/16 on port 80',
    ]);
  });

  test('a namespace label changes connections with no change to a policy', () => {
    const rule = { from: [{ namespaceSelector: { matchLabels: { team: 'a' } } }], ports: tcp(80) };
    const labelled = (team: string) => [api, admitting(rule), deployment('shop/web'), namespace('shop', { team })];
    expect(changes(labelled('b'), labelled('a'))).toEqual([
      '+ every pod in shop may now reach ml/Deployment/api on port 80',
    ]);
  });

  test('what rests on unknown labels is only a maybe', () => {
    const rule = { from: [{ namespaceSelector: { matchLabels: { team: 'a' } } }], ports: tcp(80) };
    const rest = [api, deployment('shop/web')];
    expect(changes([...rest, admitting()], [...rest, admitting(rule)])).toContainEqual(
      expect.stringMatching(/^\+ .*shop.* may now reach ml\/Deployment\/api on port 80 \(maybe\)$/),
    );
  });

  describe('an edit that opens nothing to the pods of the files still shows', () => {
    const listing = (operator: string, ...values: string[]) => ({
      matchExpressions: [{ key: 'app', operator, values }],
    });
    const from = (peer: object) => [api, deployment('web'), admitting({ from: [peer], ports: tcp(80) })];
    const opening = (who: string) => [`+ ${who} may now reach ml/Deployment/api on port 80`];

    test('a further value', () => {
      expect(
        changes(from({ podSelector: listing('In', 'web') }), from({ podSelector: listing('In', 'web', 'ci') })),
      ).toEqual(opening('pods with app=ci in ml'));
    });

    test('a further value for namespaces', () => {
      expect(
        changes(from({ namespaceSelector: listing('In', 'a') }), from({ namespaceSelector: listing('In', 'a', 'b') })),
      ).toEqual(opening('strangers in a namespace with app=b'));
    });

    test('pods that a default deny now leaves out', () => {
      const sparing = { ...defaultDeny(), spec: { podSelector: listing('NotIn', 'ci'), policyTypes: ['Ingress'] } };
      expect(changes([api, defaultDeny()], [api, sparing])).toContainEqual(
        expect.stringMatching(/^\+ .* may now reach pods with app=ci in ml on all ports/),
      );
    });

    test('a namespace that gains the label of a rule', () => {
      const rest = [
        ...from({ namespaceSelector: { matchLabels: { team: 'a' } }, ...pods({ role: 'probe' }) }),
        deployment('shop/till'),
      ];
      expect(changes([...rest, namespace('shop')], [...rest, namespace('shop', { team: 'a' })])).toEqual(
        opening('pods with role=probe in shop'),
      );
    });
  });

  test('a new workload gains what the policies give it', () => {
    const rest = [api, admitting({ from: [inNamespace('ml')], ports: tcp(80) })];
    expect(changes(rest, [...rest, deployment('web')])).toContain(
      '+ ml/Deployment/web may now reach ml/Deployment/api on port 80',
    );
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

describe('summaries', () => {
  const apps = ['a', 'b', 'c', 'd'].map((name) => deployment(name));
  const neighbours = { from: [{ podSelector: {} }], ports: tcp(80) };
  const text = (before: object[], after: object[]) => formatDiffText(reportOf(before, after));

  test('one edited rule is one line, under the policy', () => {
    expect(text([...apps, api, admitting()], [...apps, api, admitting(neighbours)])).toEqual([
      'Changes ml/NetworkPolicy/api (all.yaml:1):',
      '  + every pod in ml may now reach ml/Deployment/api on port 80',
      '',
      'Opens 5 connections.',
    ]);
  });

  test('"every pod" is not said where an unchanged policy holds back pods that no file has', () => {
    const rest = [...apps, api, policy('ghost', { app: 'ghost' }, { policyTypes: ['Egress'] })];
    expect(changes([...rest, admitting()], [...rest, admitting(neighbours)])).toEqual([
      '+ strangers in ml and every workload in ml may now reach ml/Deployment/api on port 80',
    ]);
  });

  test('those for whom nothing changes are named as exceptions', () => {
    const old = { from: [pods({ app: 'a' })], ports: tcp(80) };
    expect(changes([...apps, api, admitting(old)], [...apps, api, admitting(neighbours)])).toEqual([
      '+ every pod in ml (except ml/Deployment/a) may now reach ml/Deployment/api on port 80',
    ]);
  });

  test('two policies on the same pods each get their own connections', () => {
    const admit = (app: string, ...ports: number[]) =>
      policy(`from-${app}`, { app: 'api' }, { ingress: [{ from: [pods({ app })], ports: tcp(...ports) }] });
    const [before, after] = [
      [admit('a', 1), admit('b', 2)],
      [admit('a', 1, 3), admit('b', 2, 4)],
    ];
    expect(text([...apps, api, ...before], [...apps, api, ...after]).slice(0, 5)).toEqual([
      'Changes ml/NetworkPolicy/from-a (all.yaml:1):',
      '  + ml/Deployment/a may now reach ml/Deployment/api on port 3',
      '',
      'Changes ml/NetworkPolicy/from-b (all.yaml:1):',
      '  + ml/Deployment/b may now reach ml/Deployment/api on port 4',
    ]);
  });

  test('a namespace whose labels change is the edit', () => {
    const rule = { from: [{ namespaceSelector: { matchLabels: { team: 'a' } } }] };
    const labelled = (team: string) => [api, admitting(rule), deployment('shop/web'), namespace('shop', { team })];
    expect(text(labelled('b'), labelled('a'))[0]).toBe('Changes Namespace/shop (all.yaml:1):');
  });

  test('the same flow within many jobs is one line', () => {
    const jobs = ['a', 'b', 'c'].map((name) => rayCluster(name));
    expect(text(jobs, [...jobs, defaultDeny()]).filter((line) => line.startsWith('  !'))).toEqual([
      '  ! every workload in ml -> every workload in ml, each within its own workload: all TCP ports',
    ]);
  });

  test('broken flows lead, then exposed ports, then the edits', () => {
    const rest = [
      rayCluster('demo'),
      api,
      service('api', [{ port: 80 }]),
      deployment('web', env({ API: 'http://api' })),
    ];
    const titles = text([...rest, policy('ray', { 'ray.io/cluster': 'demo' })], [...rest, admitting()]).filter((line) =>
      line.endsWith(':'),
    );
    expect(titles.map((title) => title.split(/[ :]/)[0])).toEqual(['Breaks', 'Exposes', 'Removes', 'Adds', 'Mends']);
  });
});

describe('renames', () => {
  const guarded = (name: string) => [
    deployment('web'),
    deployment(name),
    policy(name, { app: name }, { ingress: [{ from: [pods({ app: 'web' })] }] }),
  ];

  test('a workload that is renamed with its policy changes nothing', () => {
    expect(formatDiffText(reportOf(guarded('api'), guarded('store')))).toEqual([
      'Renames:',
      '  = ml/Deployment/api is now ml/Deployment/store',
      '',
      'No connection changes.',
    ]);
  });

  test('one that slips out of its policy opens what the policy closed', () => {
    const after = [deployment('web'), deployment('store'), ...guarded('api').slice(2)];
    expect(compare(guarded('api'), after).opened).toContainEqual(
      expect.objectContaining({ from: 'ip:0.0.0.0/0', to: 'ml/Deployment/store' }),
    );
  });

  test('a flow that was blocked under the old name is not news', () => {
    const blocked = (name: string) => [
      api,
      service('api', [{ port: 80 }]),
      deployment(name, env({ API: 'http://api' })),
      admitting(),
    ];
    expect(compare(blocked('web'), blocked('shop'))).toMatchObject({ broken: [], opened: [], closed: [] });
  });

  test('another program is another workload', () => {
    expect(compare([api], [deployment('store', { image: 'example.com/other:1' })]).renamed).toEqual([]);
  });
});

describe('Markdown', () => {
  test('keeps names from manifests as text', () => {
    const odd = deployment('a|b`<img>\n# c');
    expect(formatDiffMarkdown(reportOf([], [odd]))).toContain(
      '### Adds `` ml/Deployment/a|b`<img> # c `` (`all.yaml:1`)',
    );
  });

  test('leaves no name outside code', () => {
    const calling = [api, service('api', [{ port: 80 }]), deployment('zq/zq', env({ API: 'http://api.ml' }))];
    const lines = formatDiffMarkdown(
      reportOf(calling, [...calling, policy('zq/zq', { zq: 'zq' }), defaultDeny('zq', ['Egress'])]),
    );
    expect(lines.join()).toContain('zq');
    expect(lines.join().replace(/`[^`]*`/g, '')).not.toContain('zq');
  });

  test('says how much of a long list it leaves out', () => {
    const names = Array.from({ length: 43 }, (_, at) => `app-${at}`);
    const rest = [api, ...names.map((name) => deployment(name))];
    const rules = names.map((app, at) => ({ from: [pods({ app })], ports: tcp(1000 + at) }));
    expect(formatDiffMarkdown(reportOf([...rest, admitting()], [...rest, admitting(...rules)])).at(-1)).toBe(
      'And 3 more, which the text format lists.',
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
      '+ ml/Deployment/api may now reach host:b.example on port 443',
      '- ml/Deployment/api may no longer reach host:a.example on port 443',
    ]);
  });

  test('so is the API server', () => {
    const after = cilium(lookups, { toEntities: ['kube-apiserver'], toPorts: https });
    expect(changes([api, cilium(lookups)], [api, after])).toEqual([
      '+ ml/Deployment/api may now reach api-server on port 443',
    ]);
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
      '+ ml/Deployment/api may now reach ml/Deployment/b on all ports',
      '- ml/Deployment/api may no longer reach ml/Deployment/a on all ports',
    ]);
  });

  test('each alternative of a selector gets a pod', () => {
    const calico = (...ingress: object[]) =>
      object('projectcalico.org/v3', 'NetworkPolicy', 'p', {
        spec: { selector: "app == 'api'", types: ['Ingress'], ingress },
      });
    const after = calico({ action: 'Allow', source: { selector: "role == 'a' || role == 'b'" } });
    expect(changes([api, calico()], [api, after])).toEqual([
      '+ pods with role=a in ml and pods with role=b in ml may now reach ml/Deployment/api on all ports',
    ]);
  });
});
