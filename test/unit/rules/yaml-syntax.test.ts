import { expect, test } from 'vitest';
import { deployment, yaml } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const BROKEN = 'apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: { name: p }\nspec: [\n';

test('a manifest that does not parse is an error, and the other documents of its file are analysed', () => {
  const analysed = analyse({ 'all.yaml': `${yaml(deployment('api'))}---\n${BROKEN}` });
  expect(analysed.findings()).toEqual(['error yaml-syntax']);
  expect(analysed.podIds()).toEqual(['ml/Deployment/api']);
});

test('the finding goes once the text is mended', () => {
  const analysed = analyse({ 'all.yaml': BROKEN });
  expect(analysed.findings()).toEqual(['error yaml-syntax']);
  expect(analysed.write('all.yaml', BROKEN.replace('[', '{ podSelector: {} }')).findings()).toEqual([]);
});

test.each([
  ['YAML that is not Kubernetes', 'steps: [\n'],
  ['a template', BROKEN.replace('spec: [', 'spec:\n{{- toYaml .Values.spec | nindent 2 }}')],
])('is silent about %s', (_, text) => {
  expect(analyse({ 'all.yaml': text }).findings()).toEqual([]);
});
