import type { Analysed } from './workspace';

/** The flows of a workspace but DNS, as "severity from → to: ports". A pod group is named by the end of its id. */
export function flowsIn({ model }: Analysed) {
  const name = (id: string) => id.split('/').at(-1);
  const flows = model.listAllPods().flatMap(({ resource }) => model.listFlowsAt(resource));
  const lines = flows
    .filter(({ need }) => need.kind !== 'dns')
    .map(({ from, to, ports, need }) => `${need.severity} ${name(from.id)} → ${name(to.id)}: ${ports}`);
  return [...new Set(lines)].sort();
}

export function doubtsOf({ workspace }: Analysed) {
  return workspace
    .listEnvironments()[0]
    .listSubjects()
    .flatMap(({ prediction }) => prediction.doubts ?? [])
    .map(({ cause }) => cause);
}
