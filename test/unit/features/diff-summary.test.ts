import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compareModels } from '../../../server/src/features/diff/compare';
import { describePorts, printPhrase } from '../../../server/src/features/diff/phrase';
import { formatDiffText } from '../../../server/src/features/diff/print';
import { deployment, inNamespace, namespace, pods, policy, tcp } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const APPS = ['a', 'b', 'c', 'd'];
const NAMESPACES = ['ml', 'shop'];
const ELSEWHERE = 'any-other-namespace';
const EVERYWHERE = [...NAMESPACES, ELSEWHERE];
const WORKLOADS = NAMESPACES.flatMap((each) => APPS.map((app) => `${each}/Deployment/${app}`));
const FIXED = NAMESPACES.flatMap((each) => [namespace(each), ...APPS.map((app) => deployment(`${each}/${app}`))]);

const [app, home] = [fc.constantFrom(...APPS), fc.constantFrom(...NAMESPACES)];
const peer = fc.oneof(
  fc.tuple(app, home).map(([name, where]) => pods({ app: name }, where)),
  home.map(inNamespace),
  fc.constantFrom({ namespaceSelector: {} }, { ipBlock: { cidr: '0.0.0.0/0' } }),
);
const rules = fc.array(fc.tuple(fc.array(peer, { maxLength: 2 }), fc.subarray([80, 81])), { maxLength: 2 });
const specs = fc.array(fc.tuple(home, fc.option(app), fc.boolean(), rules), { maxLength: 3 });

/** A change that singles out the pods with a label that are in no file, which random policies seldom do. */
const LABELLED_STRANGERS = [
  [],
  [['ml', null, true, []]],
  [
    ['ml', null, false, [[[], []]]],
    ['ml', 'd', true, [[[pods({ app: 'd' }, 'ml')], []]]],
  ],
];

function policiesOf(all: typeof specs extends fc.Arbitrary<infer T> ? T : never, prefix: string) {
  return all.map(([where, name, isIngress, own], at) => {
    const written = own.map(([peers, ports]) => ({ [isIngress ? 'from' : 'to']: peers, ports: tcp(...ports) }));
    const spec = isIngress ? { ingress: written } : { policyTypes: ['Egress'], egress: written };
    return policy(`${where}/${prefix}-${at}`, name ? { app: name } : {}, spec);
  });
}

/** Splits a list at its top level. */
function splitList(text: string) {
  return text.split(/(?:, | and )(?![^(]*\))(?![^[]*\])/);
}

function readNamespaces(text: string): string[] {
  const [, but] = /^any namespace(?: but (.*))?$/.exec(text) ?? [];
  if (text.startsWith('any namespace')) return EVERYWHERE.filter((each) => !but || !readNamespaces(but).includes(each));
  return splitList(text.replace(/^\[|\]$/g, '')).map((each) => (each === 'another namespace' ? ELSEWHERE : each));
}

/** The ends that some words stand for, as the documentation explains them. */
function readEnds(text: string): string[] {
  return splitList(text).flatMap((item) => {
    if (item === 'outside addresses') return 'ip:0.0.0.0/0';
    const [, kind, names] = /^(\S+)\{(.*)\}$/.exec(item) ?? [];
    if (names) return names.split(',').map((name) => kind! + name);
    const [, label, homesOfLabel] = /^pods with (\S+) in (.*)$/.exec(item) ?? [];
    if (label) return readNamespaces(homesOfLabel!).map((each) => `pod:${each}:${label}`);
    const [, who, where, except] =
      /^(every pod|every workload|strangers)(?: in (.*?))?(?: \(except (.*)\))?$/.exec(item) ?? [];
    if (!who) return item;
    const homes = where ? readNamespaces(where) : EVERYWHERE;
    return [
      ...(who === 'every workload' ? [] : homes.map((each) => `pod:${each}`)),
      ...(who === 'strangers' ? [] : WORKLOADS.filter((id) => homes.includes(id.split('/')[0]!))),
    ].filter((id) => !except || !readEnds(except).includes(id));
  });
}

test('the sentences stand for each changed connection once, and for no other', () => {
  fc.assert(
    fc.property(specs, specs, specs, (shared, old, current) => {
      const modelOf = (own: typeof old) =>
        analyse([...FIXED, ...policiesOf(shared, 's'), ...policiesOf(own, 'p')]).model;
      const comparison = compareModels(modelOf(old), modelOf(current));
      const said = formatDiffText({
        sections: [{ ...comparison, environments: [] }],
        notes: [],
        describePlace: () => '',
      })
        .map((line) => /^ {2}([+-]) (.*) may (?:now|no longer) reach (.*?) on (.*)$/.exec(line))
        .flatMap((match) => {
          const [, sign, sources = '', destinations = '', ports] = match ?? [];
          if (!sign) return [];
          return readEnds(sources).flatMap((from) =>
            readEnds(destinations).flatMap((to) =>
              from === to && WORKLOADS.includes(from) ? [] : { pair: `${sign} ${from} ${to}`, ports },
            ),
          );
        });
      const changed = (['opened', 'closed'] as const).flatMap((effect) =>
        comparison[effect]
          .filter(({ from, to }) => from !== to || !WORKLOADS.includes(from))
          .map((change) => ({ ...change, pair: `${effect === 'opened' ? '+' : '-'} ${change.from} ${change.to}` })),
      );
      expect(said.map(({ pair }) => pair).sort()).toEqual(changed.map(({ pair }) => pair).sort());
      const saidPorts = new Map(said.map(({ pair, ports }) => [pair, ports]));
      for (const { pair, ports, maybe } of changed)
        expect(saidPorts.get(pair)).toBe(printPhrase(describePorts({ ports, maybe })).slice('on '.length));
    }),
    { numRuns: 60, examples: [LABELLED_STRANGERS] },
  );
});
