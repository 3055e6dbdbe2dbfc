import { expect, test } from 'vitest';
import { object, template } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const RULE = 'selector-template-mismatch';
const withSelector = (matchLabels: object) =>
  object('apps/v1', 'StatefulSet', 'db', { spec: { selector: { matchLabels }, template: template({ app: 'db' }) } });

test('aligns either side', () => {
  const workspace = analyse([withSelector({ app: 'store' })]);
  expect(workspace.findings()).toEqual([`error ${RULE}`]);
  expect(workspace.fixes(RULE)).toEqual([
    'Make the selector match the template',
    'Make the template match the selector',
  ]);
});

test('does not count the labels that the controller adds later', () => {
  const workspace = analyse([withSelector({ app: 'db', 'apps.kubernetes.io/pod-index': '0' })]);
  expect(workspace.fixes(RULE)).toEqual(['Make the template match the selector']);
});
