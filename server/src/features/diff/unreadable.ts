/** Policies that a change makes invalid or unreadable. Nobody can say what such a change does to connections. */
import { posix } from 'node:path';
import type { UnreadSource } from '../../analysis/coverage/unbuilt';
import { listUnreadSources } from '../../analysis/coverage/unread';
import type { Environment } from '../../analysis/environment';
import type { Workspace } from '../../analysis/workspace';
import { getIdentity, getNameSpan, type Resource } from '../../manifests/resource';
import { hideQuotedSecrets } from '../../manifests/secrets/shown-text';
import { toVisibleSpan, type Span } from '../../manifests/source-file';
import type { Model } from '../../model/model';
import { validateObject } from '../../policy/dialects';
import { groupBy } from '../../util/collections';
import { runToEnd } from '../../util/steps';
import { getResourceId } from './edits';
import type { ComparedModels } from './ends';

export interface UnreadableChange {
  /** The policy, or the file that holds policies. */
  readonly what: string;
  readonly state: 'invalid' | 'unreadable';
  readonly message: string;
  readonly at: Span;
}

/** An environment, with the workspace that it is in. */
export interface Deployment {
  readonly workspace: Workspace;
  readonly environment: Environment;
  /** The file or folder that was read. */
  readonly path: string;
}

/** The policies that are newly invalid or unreadable, by the identity of their resources. */
export function findNewlyUnreadablePolicies({ before, after }: ComparedModels): Map<string, UnreadableChange> {
  const now = findUnreadablePolicies(after);
  if (now.length === 0) return new Map();
  const old = findUnreadablePolicies(before);
  const printSpec = ({ namespace, root }: Resource): string => JSON.stringify([namespace, root.get('spec').json()]);
  const oldFaults = new Set(old.map(([resource, { state }]) => `${getIdentity(resource)} ${state}`));
  const kept = new Set(after.listAllPolicies().map(({ resource }) => getIdentity(resource)));
  const renamed = new Set(old.flatMap(([resource]) => (kept.has(getIdentity(resource)) ? [] : printSpec(resource))));
  return new Map(
    now
      .filter(([resource, { state }]) => !oldFaults.has(`${getIdentity(resource)} ${state}`))
      .filter(([resource]) => !renamed.has(printSpec(resource)))
      .map(([resource, fault]) => [getIdentity(resource), fault]),
  );
}

/** Files and builds that hold policies, or may, and that could be read before. */
export function findNewlyUnreadSources(before: Deployment, after: Deployment): UnreadableChange[] {
  const now = findUnreadSources(after);
  if (now.length === 0) return [];
  // A file that moves keeps its text, and one that is edited keeps its path.
  const old = new Set(findUnreadSources(before).flatMap(({ what, at }) => [what, at.file.text || what]));
  const kept = new Set(listPolicies(after));
  const hasLostPolicies = listPolicies(before).some((policy) => !kept.has(policy));
  return now
    .filter(({ what, at }) => !old.has(what) && !old.has(at.file.text))
    .filter((source) => mayHoldPolicies(source) || (hasLostPolicies && source.kind !== 'document'))
    .map(({ what, cause, at }) => ({ what, state: 'unreadable', message: cause, at }));
}

function findUnreadablePolicies(model: Model): [Resource, UnreadableChange][] {
  const written = model.listAllPolicies().filter(({ createdBy, resource }) => !createdBy && !resource.standsInFor);
  return [...groupBy(written, ({ resource }) => resource)].flatMap(
    ([resource, policies]): [Resource, UnreadableChange][] => {
      const what = getResourceId(resource);
      const fault = resource.incomplete
        ? undefined
        : validateObject(resource).find(({ severity }) => severity === 'error');
      if (fault)
        return [
          [resource, { what, state: 'invalid', message: hideQuotedSecrets(fault.message, fault.at), at: fault.at }],
        ];
      const doubt = policies.find((policy) => policy.doubt)?.doubt;
      if (!doubt) return [];
      return [[resource, { what, state: 'unreadable', message: doubt.cause, at: doubt.at ?? getNameSpan(resource) }]];
    },
  );
}

/** The sources that could not be read through a fault. A remote base is not at fault, and gets a note instead. */
function findUnreadSources({ workspace, environment, path }: Deployment): (UnreadSource & { what: string })[] {
  return runToEnd(listUnreadSources(workspace, [environment]))
    .filter(({ kind }) => kind !== 'unsupported' && kind !== 'pods')
    .map((source) => {
      const { file } = toVisibleSpan(source.at);
      return { ...source, what: posix.relative(path, file.path) || posix.basename(path) };
    });
}

function mayHoldPolicies({ kind, kinds }: UnreadSource): boolean {
  return kinds.some((each) => each.endsWith('NetworkPolicy')) || (kinds.length === 0 && kind !== 'document');
}

function listPolicies({ environment }: Deployment): string[] {
  return environment.model.listAllPolicies().map(({ resource }) => getIdentity(resource));
}
