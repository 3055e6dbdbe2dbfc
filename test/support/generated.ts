/** Checks the promise of `jobnet generate`: its policies admit every flow of a resource, and nobody else. */
import { expect } from 'vitest';
import { listEndpointsNamed } from '../../server/src/analysis/connections';
import { computeEditedTexts } from '../../server/src/analysis/splices';
import { isNamed } from '../../server/src/analysis/targets';
import { assumeEnds } from '../../server/src/generate/demands/assumed-ends';
import { generatePolicies, printPolicies } from '../../server/src/generate/generate';
import { toSplices } from '../../server/src/manifests/edits/splices';
import { isPodGroup } from '../../server/src/model/endpoints';
import type { Connection } from '../../server/src/model/flows';
import type { Model } from '../../server/src/model/model';
import { INTERNET } from '../../server/src/model/platform';
import { judgePorts } from '../../server/src/reachability/access';
import { evaluateConnection, evaluateGates, listGates } from '../../server/src/reachability/evaluate';
import { analyse, type Analysed, type Files } from './workspace';

/** A port that no system gives a meaning, so a rule only opens it by opening all. */
const UNUSED_PORT = 4999;

/**
 * The files, with the policies for one resource in `generated.yaml` and the labels that they need on its templates.
 * @param reference `Kind/name`, as for `--for`.
 */
export function withGeneratedPolicies(files: Files | object[], reference: string, { egress = false } = {}) {
  const analysed = analyse(files);
  const { policies, edits } = generatePolicies(resourceNamed(analysed, reference), analysed.model, {
    egress,
    internet: true,
  });
  expect(policies, `policies for ${reference}`).not.toHaveLength(0);
  const splices = toSplices(edits) ?? expect.fail(`the labels for ${reference} cannot be written`);
  for (const [path, text] of computeEditedTexts(splices)) analysed.workspace.setFile(path, text);
  return analysed.write('generated.yaml', printPolicies(policies));
}

/**
 * Generates with and without egress. Each time there must be no error or warning, every flow must be admitted, and
 * an unlabelled pod must be kept out. Returns the workspace with egress, for further questions.
 * @param stranger As for `jobnet reach`. By default, a pod in the resource's own namespace.
 */
export function expectLeastPrivilege(files: Files | object[], reference: string, stranger?: string) {
  const check = (egress: boolean) => {
    const analysed = withGeneratedPolicies(files, reference, { egress });
    expect(analysed.findings(), `findings ${egress ? 'with' : 'without'} egress`).toEqual([]);
    expectFlowsAdmitted(analysed, reference);
    expectStrangerDenied(analysed, reference, egress, stranger);
    return analysed;
  };
  check(false);
  return check(true);
}

function resourceNamed({ model }: Analysed, reference: string) {
  const group = model.listAllPods().find(({ resource }) => isNamed(resource, reference));
  return group?.resource ?? expect.fail(`no resource with pods is named ${reference}`);
}

function expectFlowsAdmitted(analysed: Analysed, reference: string) {
  const [{ model }, resource] = [analysed, resourceNamed(analysed, reference)];
  const flows = model.listFlowsAt(resource);
  expect(flows, `the flows of ${reference}`).not.toHaveLength(0);
  for (const { from, to, ports } of flows.flatMap((flow) => asAssumed(flow, model))) {
    for (const [direction, end] of [['egress', from] as const, ['ingress', to] as const]) {
      if (end.kind !== 'pods' || end.resource !== resource) continue;
      const verdict = judgePorts(evaluateGates(listGates(model, from, to, direction)), ports);
      // The rule for the internet leaves out private ranges, so it is not certain for every address.
      const good = to === INTERNET ? ['allowed', 'unknown'] : ['allowed'];
      expect(good, `${direction} of ${from.id} to ${to.id} on ${ports}`).toContain(verdict);
    }
  }
}

/** A flow of an operator or to the API server, at each of the places where generation takes that end to be. */
export function asAssumed({ from, to, ports }: Connection, model: Model): Connection[] {
  if (isPodGroup(from)) {
    return assumeEnds(to, ports, from, model).flatMap((part) =>
      part.ends.map((end) => ({ from, to: end, ports: part.ports })),
    );
  }
  if (from.kind === 'address' || to.kind === 'address') return [{ from, to, ports }];
  return assumeEnds(from, ports, to, model).flatMap(({ ends }) => ends.map((end) => ({ from: end, to, ports })));
}

function expectStrangerDenied(analysed: Analysed, reference: string, egress: boolean, stranger?: string) {
  const [{ model }, resource] = [analysed, resourceNamed(analysed, reference)];
  const [neighbour] = listEndpointsNamed(stranger ?? `pod:${resource.namespace}`, model);
  // A selector for the other groups may cover a short-lived helper too, which listens on nothing.
  for (const group of model.listPods(resource).filter(({ identity }) => !identity.incidental)) {
    // Clients default to the job's namespace, and webhooks are open to all, so only their ports may be open.
    const offered = model
      .listFlowsAt(resource)
      .filter(({ to, from }) => to === group && from.kind === 'address')
      .map(({ ports }) => ports);
    const open = offered.reduce(
      (left, ports) => left.subtract(ports),
      evaluateConnection(model, neighbour, group).possible,
    );
    const clientPorts = group.listeners.filter(({ awaitsClients }) => awaitsClients).map(({ port }) => port);
    const unexpected = open.ranges('TCP').filter(([first, last]) => first !== last || !clientPorts.includes(first));
    expect(unexpected, `ports of ${group.id} that are open to a stranger`).toEqual([]);
    if (egress) expect(analysed.reach(group.id, neighbour.id, UNUSED_PORT), `egress of ${group.id}`).toBe('denied');
  }
}
