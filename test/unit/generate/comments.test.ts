import { expect, test } from 'vitest';
import { deployment, env, rayCluster, service, template } from '../../support/manifests';
import { generate } from './support';

const api = [deployment('api'), service('api', [{ port: 80 }])];
const CALL = env({ API: 'http://api' });

test('pods that need the same rule each get their own reason for it', () => {
  const { text } = generate([...api, deployment('a', CALL), deployment('b', CALL)], { namespace: 'ml', egress: true });
  const policyOf = (name: string) => text.split('---').find((each) => each.includes(`deployment-${name}\n`));
  expect(policyOf('a')?.match(/# .* calls .*/g)).toEqual(['# Deployment "a" calls Service "api".']);
  expect(policyOf('b')?.match(/# .* calls .*/g)).toEqual(['# Deployment "b" calls Service "api".']);
});

test('a reason agrees with several pods', () => {
  const workerGroupSpecs = [{ groupName: 'cpu', replicas: 2, template: template(undefined, CALL) }];
  const { text } = generate([...api, rayCluster('demo', { workerGroupSpecs })], { egress: true });
  expect(text).toContain('# The cpu pods of RayCluster "demo" call Service "api".');
});
