import { dropRepeatedEdits } from '../../generate/policy-value';
import type { Fix } from '../../manifests/edits/edit';
import type { Span } from '../../manifests/source-file';
import type { PodGroup } from '../../model/endpoints';
import type { Mesh, Remedy, Sidecar } from '../../model/mesh';
import { gather } from '../../util/collections';
import { formatList } from '../../util/words';
import type { Note } from '../rule';

export interface InjectedPods {
  readonly group: PodGroup;
  readonly mesh: Mesh;
  readonly sidecar: Sidecar;
}

export function withSidecars(groups: readonly PodGroup[] = []): InjectedPods[] {
  return gather(groups, (group) =>
    group.mesh?.sidecar ? [{ group, mesh: group.mesh, sidecar: group.mesh.sidecar }] : [],
  );
}

/**
 * One fix for each remedy that all of the groups can take.
 * @param isOptOutNeeded The job is sure to fail, so a command may take it out of the mesh if nothing else works.
 */
export function suggestRemedies(
  injected: readonly InjectedPods[],
  remedies: readonly Remedy[],
  isOptOutNeeded = false,
): Fix[] {
  return remedies.flatMap((remedy) => {
    // Without a sidecar the pods could call nobody in a strict namespace.
    if (remedy === 'opt-out' && injected.some(({ sidecar }) => sidecar.strictNamespace())) return [];
    const fixes = injected.flatMap(({ sidecar }) => sidecar.remedy(remedy) ?? []);
    const [first] = fixes;
    if (!first || fixes.filter(({ edits }) => edits.length > 0).length < injected.length) return [];
    const edits = dropRepeatedEdits(fixes.flatMap((fix) => fix.edits));
    const tradeOff = { cost: 'takes the pods out of the mesh', isLastResort: !isOptOutNeeded };
    return [{ ...first, edits, tradeOff: remedy === 'opt-out' ? tradeOff : undefined }];
  });
}

export function noteInjection({ mesh }: InjectedPods): Note {
  return { at: mesh.cause, message: `This gives the pods a sidecar of ${mesh.name}.` };
}

export function makeNoteAt(at: Span | undefined, message: string): Note[] {
  return at ? [{ at, message }] : [];
}

export const UNLESS_NATIVE =
  'The files do not show whether sidecars are native here, which would avoid it. State that in .jobnet.yaml.';

export function describePrivilegedInit({ privilegedInit: { name, capabilities } }: Sidecar): string {
  return `the injected init container ${name} (root, with ${formatList(capabilities)})`;
}

export function adviseNodeAgent(sidecar: Sidecar): string {
  const advice = `${sidecar.nodeAgent} needs no such container.`;
  return sidecar.usesNodeAgent() === 'no' ? advice : `${advice} If the cluster has it, state that in .jobnet.yaml.`;
}
