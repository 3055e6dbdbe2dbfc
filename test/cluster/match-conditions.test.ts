import { afterAll, beforeAll, expect, test } from 'vitest';
import { rule } from '../support/admission';
import { namespace, webhookConfiguration } from '../support/manifests';
import {
  ACCEPTED,
  CUSTOM_RESOURCE,
  ON_CUSTOM_RESOURCE,
  ON_POD,
  ON_WORKLOAD,
  POD,
  REJECTED,
  WORKLOAD,
} from '../support/match-conditions';
import { describeWithPrograms } from '../support/programs';
import { ControlPlane, START_LIMIT_MS } from './control-plane';

describeWithPrograms('match conditions on a real API server', ['etcd', 'kube-apiserver'], (programs) => {
  let plane: ControlPlane;

  /** Its calls go to the API server itself, and fail on its certificate. That failure shows that a call was made. */
  const configuration = (name: string, ...expressions: string[]) =>
    webhookConfiguration(name, {
      clientConfig: { url: plane.server },
      rules: [rule('*', '*', { scope: 'Namespaced' })],
      matchConditions: expressions.map((expression, at) => ({ name: `c${at}`, expression })),
    });

  const observe = (object: object, fieldManager: string) =>
    plane.dryRun(object, fieldManager).then(
      () => 'no',
      ({ message }) =>
        /failed calling webhook/.test(message) ? 'yes' : /no such key/.test(message) ? 'error' : message,
    );

  beforeAll(async () => {
    plane = new ControlPlane();
    await plane.start(programs, []);
    await Promise.all([plane.create(namespace('ml')), plane.define('ray.io/v1', 'RayCluster', 'Namespaced')]);
  }, 2 * START_LIMIT_MS);
  afterAll(() => plane.stop());

  test.each([
    ['pod', POD, ON_POD],
    ['workload', WORKLOAD, ON_WORKLOAD],
    ['custom-resource', CUSTOM_RESOURCE, ON_CUSTOM_RESOURCE],
  ])('it agrees with every decision on a %s', async (name, object, outcomes) => {
    const cases = Object.entries(outcomes).map(([expression, outcome], at) => ({
      expression,
      outcome,
      id: `${name}-${at}`,
    }));
    // The field manager of a request picks the one webhook that is to judge it.
    const only = (id: string) => `request.options.?fieldManager.orValue('') == '${id}'`;
    await plane.create(...cases.map(({ id, expression }) => configuration(id, only(id), expression)));
    // The server takes up configurations in order, so this last one shows that it has them all.
    await plane.create(configuration(name, only(name)));
    await expect.poll(() => observe(object, name), { timeout: 30_000 }).toBe('yes');
    for (const { id, expression, outcome } of cases.filter((each) => each.outcome !== 'unknown'))
      expect.soft(await observe(object, id), expression).toBe(outcome);
  });

  test('it rejects and accepts the same expressions', async () => {
    for (const expression of Object.keys(REJECTED))
      await expect.soft(plane.dryRun(configuration('a', expression)), expression).rejects.toThrow('.expression');
    for (const expression of ACCEPTED)
      await expect.soft(plane.dryRun(configuration('a', expression)), expression).resolves.toContain('"c0"');
  });
});
