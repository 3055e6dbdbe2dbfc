import {
  noteInjection,
  suggestRemedies,
  UNLESS_NATIVE,
  withSidecars,
  type InjectedPods,
} from '../checking/admission/sidecars';
import type { Rule } from '../checking/rule';
import { describeResource, getNameSpan } from '../manifests/resource';
import type { Shutdown } from '../model/mesh';
import { minBy } from '../util/collections';

const FAULTS: Record<Exclude<Shutdown['when'], 'always'>, string> = {
  never: 'nothing stops it, so they keep running after the work ends and never complete',
  refused: 'the call to stop it is a GET where the proxy takes only POST, so they never complete',
  'on-success': 'it is only stopped when the work succeeds, so they keep running after a failure',
};

export const sidecarBlocksCompletion: Rule = {
  id: 'sidecar-blocks-completion',
  concerns: 'pods',
  *check({ resource, prediction }) {
    const stuck = withSidecars(prediction.pods)
      .filter(({ group, sidecar }) => group.runsToCompletion && sidecar.isNative() !== 'yes')
      .flatMap(listFaults);
    const worst = minBy(stuck, ({ isCertain }) => Number(!isCertain));
    if (!worst) return;
    const { sidecar, mesh, fault, field, isCertain } = worst;
    const isClassic = sidecar.isNative() === 'no';
    yield {
      severity: isCertain ? 'warning' : 'info',
      message: `The pods of ${describeResource(resource)} get a sidecar of ${mesh.name}, and ${fault}.${isClassic ? '' : ` ${UNLESS_NATIVE}`}`,
      at: (field ?? sidecar.classicBy)?.span ?? getNameSpan(resource),
      related: [noteInjection(worst), { at: getNameSpan(resource), message: 'Its pods have to complete.' }],
      // Where sidecars are known to be classic, the likeliest reason is nodes that are too old for native ones.
      fixes: () =>
        suggestRemedies(stuck, isClassic ? ['wrap', 'native', 'opt-out'] : ['native', 'wrap', 'opt-out'], isCertain),
    };
  },
};

function listFaults(
  injected: InjectedPods,
): (InjectedPods & Pick<Shutdown, 'field'> & { fault: string; isCertain: boolean })[] {
  const { when, field } = injected.sidecar.shutdown();
  if (when === 'always') return [];
  const isCertain = when !== 'on-success' && injected.sidecar.isNative() === 'no';
  return [{ ...injected, field, fault: FAULTS[when], isCertain }];
}
