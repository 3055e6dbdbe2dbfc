import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { appendItem } from '../../manifests/edits/edit';
import { Field } from '../../manifests/field';
import { describeResource, getNameSpan, type Resource } from '../../manifests/resource';
import type { SourceFile } from '../../manifests/source-file';
import { findKustomizationDocument } from '../../rendering/kustomize/documents';
import { readSetting } from '../../rendering/kustomize/kustomization';
import { formatList } from '../../util/words';
import type { Environment, RuleReport } from '../environment';

/**
 * Reports a policy that its kustomization does not list. A file gets one finding, since one line lists all it holds.
 */
export function reportUnlistedPolicy(policy: Resource, kustomization: SourceFile): RuleReport[] {
  const node = findKustomizationDocument(kustomization)?.root;
  if (!node) return [];
  const resources = readSetting(Field.root(node), 'resources');
  const entry = posix.relative(posix.dirname(kustomization.path), policy.file.path);
  const name = posix.relative(posix.dirname(policy.file.path), kustomization.path);
  const report = {
    severity: 'warning',
    at: getNameSpan(policy),
    message: `${describeResource(policy)} is not deployed: ${name} does not list ${entry}, and nothing else uses it.`,
    related: [{ at: resources.keySpan, message: 'It is missing here.' }],
    fixes: () => [{ title: `List ${entry} in ${name}`, edits: [appendItem(resources, entry)] }],
  } as const;
  return [{ rule: 'not-deployed', report }];
}

/** A note on a policy that no entry point deploys. It may be applied by hand or from another repository. */
export function reportUnreachedPolicy(policy: Resource, clusters: readonly string[]): RuleReport {
  const message =
    `${describeResource(policy)} would apply in ${formatList(clusters)}, but no entry point deploys its file, so it is ` +
    'left out there. If something else applies it, name it under "environments" in .jobnet.yaml.';
  return { rule: 'not-deployed', report: { severity: 'info', at: getNameSpan(policy), message, about: policy.name } };
}

/**
 * Reports a loose policy that has the name of a built one and other rules. It joins no environment, and goes unchecked.
 */
export function reportRival(policy: Resource, environments: readonly Environment[]): RuleReport[] {
  const specOf = ({ root }: Resource): unknown => root.get('spec').json();
  const built = environments.flatMap(({ model }) => model.objects.namesakesOf(policy));
  const [first] = built;
  if (!first || built.some((each) => isDeepStrictEqual(specOf(each), specOf(policy)))) return [];
  const message =
    `${describeResource(policy)} is also built, with other rules, so this one is checked against none of those pods. ` +
    'If it is deployed, name it under "environments" in .jobnet.yaml.';
  const related = [{ at: getNameSpan(first), message: 'This one is built.' }];
  return [
    {
      rule: 'not-deployed',
      report: { severity: 'info', at: getNameSpan(policy), message, related, about: policy.name },
    },
  ];
}
