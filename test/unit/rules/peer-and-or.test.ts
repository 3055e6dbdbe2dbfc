import { expect, test } from 'vitest';
import { deployment, inNamespace, pods, policy, service, tcp } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const DATABASE = [deployment('db'), service('db', [{ port: 5432 }])];
const admitting = (...from: object[]) => policy('db', { app: 'db' }, { ingress: [{ from, ports: tcp(5432) }] });

const RULE = 'peer-and-or';
const split = admitting(inNamespace('shop'), pods({ app: 'web' }));

test('merges a pod selector that only matches in the namespace beside it', () => {
  const workspace = analyse([...DATABASE, deployment('shop/web'), split]);
  expect(workspace.findings('info')).toEqual([`warning ${RULE}`]);
  workspace.fix(RULE);
  expect(workspace.reach('shop/Deployment/web', 'ml/Deployment/db', 5432)).toBe('allowed');
  expect(workspace.reach('pod:shop', 'ml/Deployment/db', 5432)).toBe('denied');
});

test('leaves two peers that each match something', () => {
  expect(analyse([...DATABASE, deployment('shop/web'), deployment('web'), split]).findings()).toEqual([]);
});

test('needs no evidence beside a selector for all namespaces', () => {
  const everywhere = admitting({ namespaceSelector: {} }, pods({ app: 'web' }));
  expect(analyse([...DATABASE, deployment('web'), everywhere]).findings()).toEqual([`warning ${RULE}`]);
});
