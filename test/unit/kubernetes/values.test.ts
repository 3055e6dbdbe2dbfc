import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { measureOverlap, parseCidr, parseCidrs } from '../../../server/src/kubernetes/cidr';
import { Labels, makeAddedLabels, makeOptionalLabels } from '../../../server/src/kubernetes/labels';
import { PortSet } from '../../../server/src/kubernetes/ports';
import { describeSelector, matches, readSelector } from '../../../server/src/kubernetes/selector';
import { RANDOM } from '../../../server/src/manifests/placeholders';
import { rootOf } from '../manifests/support';

describe('selectors', () => {
  const labels = Labels.NONE.with(
    makeAddedLabels('test', { app: 'web', job: `etl-${RANDOM}` }),
    makeOptionalLabels('test', { index: '0' }),
  );
  const expression = (text: string) => `matchExpressions: [{${text}}]`;

  test.each([
    ['{}', 'yes', 'yes'],
    ['matchLabels: {app: web}', 'yes', 'yes'],
    ['matchLabels: {app: db, index: "0"}', 'no', 'no'],
    ['matchLabels: {tier: a}', 'no', 'unknown'],
    ['matchLabels: {index: "0"}', 'unknown', 'unknown'],
    ['matchLabels: {job: etl-x7k2p}', 'unknown', 'unknown'],
    ['matchLabels: {job: web}', 'no', 'no'],
    ['matchLabels: {app: "${APP}"}', 'unknown', 'unknown'],
    [expression('key: tier, operator: NotIn, values: [a]'), 'yes', 'unknown'],
    [expression('key: app, operator: In, values: [db, web]'), 'yes', 'yes'],
    [expression('key: job, operator: DoesNotExist'), 'no', 'no'],
    [expression('key: app, operator: Like'), 'unknown', 'unknown'],
  ])('%s matches: %s, and where there may be more labels: %s', (text, closed, open) => {
    const selector = readSelector(rootOf(text));
    expect([matches(selector, labels), matches(selector, Labels.UNKNOWN.with(labels.all))]).toEqual([closed, open]);
  });

  test('are described as kubectl takes them', () => {
    const text = `matchLabels: {a: b}\n${expression('key: c, operator: NotIn, values: [d, e]')}`;
    expect(describeSelector(readSelector(rootOf(text)))).toBe('a=b, c notin (d, e)');
  });
});

describe('port sets', () => {
  test('agree with the ports that they hold', () => {
    const edges = [1, 2, 3, 4, 65534, 65535];
    const range = fc.tuple(fc.constantFrom(...edges), fc.constantFrom(...edges), fc.constantFrom('TCP', 'UDP'));
    const ranges = fc.array(range, { maxLength: 4 });
    const property = fc.property(ranges, ranges, (ours, theirs) => {
      const [a, b] = [ours, theirs].map((all) => PortSet.union(all.map((one) => PortSet.range(...one))));
      for (const protocol of ['TCP', 'UDP'] as const) {
        for (const port of edges) {
          const [inA, inB] = [ours, theirs].map((all) =>
            all.some(([first, last, own]) => own === protocol && first <= port && port <= last),
          );
          const found = [a.union(b), a.intersect(b), a.subtract(b)].map((set) => set.has(port, protocol));
          expect(found).toEqual([inA || inB, inA && inB, inA && !inB]);
        }
      }
    });
    fc.assert(property, { seed: 1 });
  });

  test.each([
    [PortSet.NONE, 'no port'],
    [PortSet.of(80).union(PortSet.of(81)), 'ports 80-81'],
    [PortSet.of(53).union(PortSet.of(53, 'UDP')), 'TCP port 53 and UDP port 53'],
    [PortSet.ALL_TCP, 'all TCP ports'],
    [PortSet.ALL, 'all ports'],
  ])('read as %s', (set, text) => {
    expect(String(set)).toBe(text);
  });
});

describe('address ranges', () => {
  test.each([
    '10.0.0.0',
    '10.0.0/8',
    '10.0.0.0/33',
    '256.0.0.0/8',
    'fe80::%eth0/64',
    '::/129',
    '10000::/8',
    '::1.2.3/128',
  ])('%s is none', (text) => {
    expect(parseCidr(text)).toBeUndefined();
  });

  test.each([
    ['10.1.2.3/8', [], '010.200.0.0/16', 'all'],
    ['10.0.0.0/8', [], '0.0.0.0/0', 'some'],
    ['10.0.0.0/8', ['10.1.0.0/16'], '10.1.2.3', 'none'],
    ['10.0.0.0/8', ['10.1.0.0/16'], '10.0.0.0/15', 'some'],
    ['10.0.0.0/8', ['10.1.0.0/16', '10.0.0.0/16'], '10.0.0.0/15', 'none'],
    ['0.0.0.0/0', [], 'fd00::1', 'none'],
    ['::/0', [], 'fd00::1', 'all'],
    ['::1.2.3.4/128', [], '::102:304', 'all'],
    ['::1.2.3.4/128', [], '1.2.3.4', 'none'],
    ['::ffff:10.1.0.0/112', [], '10.1.2.3', 'all'],
    ['::ffff:10.1.0.0/64', [], '10.1.2.3', 'none'],
    ['::ffff:10.1.0.0/64', [], '::1', 'all'],
    ['00000::/8', [], '::1', 'all'],
  ])('%s except %j holds of %s: %s', (cidr, except, range, answer) => {
    expect(measureOverlap({ cidr: parseCidr(cidr)!, except: parseCidrs(except) }, parseCidrs([range])[0]!)).toBe(
      answer,
    );
  });
});
