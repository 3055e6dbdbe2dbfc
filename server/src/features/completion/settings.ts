/** The keys and values of `.jobnet.yaml`. */
import type { Workspace } from '../../analysis/workspace';
import { buildConfigJsonSchema, listKnownKeys } from '../../config/json-schema';
import type { Config } from '../../config/schema';
import { findForms } from '../../manifests/schema';
import { listSystemsFor } from '../../operators/systems';
import { isAtEndName, suggestEndNames } from './connection-ends';
import { findEndCandidates } from './end-candidates';
import type { Outline } from './outline';
import { completeStructure } from './structure';
import type { Completion, CompletionOptions } from './suggestion';
import { writeSuggestion } from './writing';

/** The schema cannot list the keys of this map, since a team's own descriptions add to them. */
const OPERATORS = ['peers', 'operators'];

export function completeSettings(
  outline: Outline,
  workspace: Workspace,
  { isAsked, earlierCandidates }: CompletionOptions,
): Completion[] {
  if (outline.path.join('.') === OPERATORS.join('.'))
    return completeOperators(outline, workspace.getRoot(outline.document.file.path).config, isAsked);
  if (isAtEndName(outline)) {
    const candidates = findEndCandidates(workspace) ?? earlierCandidates;
    return suggestEndNames(outline, candidates).map((suggestion) => writeSuggestion(suggestion, outline));
  }
  return completeStructure(buildConfigJsonSchema(), outline, isAsked).map((item) =>
    item.freeValue && isAtEndName({ field: item.freeValue, role: 'value' }) ? { ...item, leadsOn: true } : item,
  );
}

function completeOperators(outline: Outline, config: Config, isAsked: boolean): Completion[] {
  const schema = buildConfigJsonSchema();
  // A system with a setting of its own, such as `peers.ingress`, is not looked up here.
  const apart = listKnownKeys(['peers']);
  const systems = listSystemsFor(config).filter(({ id, operator }) => operator && !apart.includes(id));
  const properties = Object.fromEntries(
    systems.map(({ id, name }) => [
      id,
      { ...findForms(schema, [...OPERATORS, id])[0], description: `Where ${name} runs.` },
    ]),
  );
  return completeStructure({ type: 'object', properties }, { ...outline, path: [] }, isAsked);
}
