/** The keys and values of `.jobnet.yaml`. */
import { buildConfigJsonSchema, listKnownKeys } from '../../config/json-schema';
import type { Config } from '../../config/schema';
import { findForms } from '../../manifests/schema';
import { listSystemsFor } from '../../operators/systems';
import type { Outline } from './outline';
import { completeStructure } from './structure';
import type { Completion } from './suggestion';

/** The schema cannot list the keys of this map, since a team's own descriptions add to them. */
const OPERATORS = ['peers', 'operators'];

export function completeSettings(outline: Outline, config: Config, isAsked: boolean): Completion[] {
  const schema = buildConfigJsonSchema();
  if (outline.path.join('.') !== OPERATORS.join('.')) return completeStructure(schema, outline, isAsked);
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
