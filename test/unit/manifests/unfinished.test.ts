import { expect, test } from 'vitest';
import { unfinishedPlaces } from '../../../server/src/manifests/unfinished';

const HEADER = 'apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata:\n  name: a\n';

test.each([
  ['a whole policy', `${HEADER}spec:\n  podSelector: {}\n  ingress:\n  # Why:\n  - from:\n    - podSelector: {}\n`, 0],
  ['other YAML', 'on:\n  push:\n', 0],
  ['half a header', 'apiVersion: v1\nki', 1],
  ['a policy with no spec yet', HEADER, 1],
  ['a blank key', `${HEADER}spec:\r\n  podSelector:\r\n  ingress: []\r\n`, 1],
  ['a blank key in a list', `${HEADER}spec:\n  ingress:\n  - from:\n  - ports: []\n`, 1],
])('counts the unfinished places of %s', (_, text, count) => {
  expect(unfinishedPlaces({ path: '/a.yaml', text })).toBe(count);
});
