import { expect, test } from 'vitest';
import { isUnfinishedAt } from '../../../server/src/manifests/unfinished';

const HEADER = 'apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata:\n  name: a\n';

const isUnfinished = (marked: string) =>
  isUnfinishedAt({ path: '/a.yaml', text: marked.replace('|', '') }, marked.indexOf('|'));

test.each([
  ['half a header', 'apiVersion: v1\nki|'],
  ['a policy with no spec yet', `${HEADER}|\n---\n${HEADER}spec: {}`],
  ['a blank key', 'spec:\r\n  podSelector: |\r\n  ingress: []\r\n'],
  ['the line under a blank key', 'spec:\n  podSelector: # Which?\n    |\n  ingress: []\n'],
  ['a blank key in a list', 'ingress:\n- from:|\n- ports: []\n'],
  ['a blank item', 'ingress:\n- |\n- ports: []\n'],
  ['empty brackets', 'ingress: [{|}]'],
  ['empty brackets on several lines', '{"ingress": [\n  |\n]}'],
  ['a bracket that is still open', 'ingress: [\n  |\negress: []'],
  ['a word in braces', 'matchLabels: {a: b, ap|}'],
  ['a quoted word in braces', '{"matchLabels": {"ap|"}}'],
  ['a comma', 'ports: [{port: 1}, |]'],
  ['empty quotes', 'app: "|"'],
])('%s is unfinished', (_, text) => expect(isUnfinished(text)).toBe(true));

test.each([
  ['a value', `${HEADER}spec:\n  podSelector: {matchLabels: {app: a|}}\n`],
  ['a value that ends in a dash', 'app: a-|'],
  ['a word in a list', 'spec: {policyTypes: [Ingress, Egress|, Other]}'],
  ['a key with a value', 'app: |a'],
  ['a key over a map', 'spec:|\n  # Why:\n  podSelector: {}'],
  ['a key over a list in its own column', 'ingress:|\n- {}'],
  ['a header that is edited above its body', 'apiVersion: v1|\nkind: Pod\n'],
  ['a kind that needs no spec', 'apiVersion: v1\nkind: Namespace\nmetadata: {name: a}\n|'],
  ['a line after a blank key elsewhere', 'labels:\nname: a|'],
])('%s is not unfinished', (_, text) => expect(isUnfinished(text)).toBe(false));
