import { posix } from 'node:path';
import * as z from 'zod';
import type { Fix } from '../manifests/edits/edit';
import type { Span } from '../manifests/source-file';
import { clusterSection } from './cluster';
import { generateSection } from './generate';
import { flowsSection, neverSection, type Ban, type DeclaredFlow } from './intent';
import { operatorsSection } from './operator-checks';
import { RULE_IDS } from './rule-ids';
import { codeFlareSection, destinationsSection, environmentsSection, peersSection } from './sections';
import { SEVERITIES } from './severity';
import { namespaceName } from './values';

export const CONFIG_FILE = '.jobnet.yaml';

export function isConfigFile(path: string): boolean {
  return posix.basename(path) === CONFIG_FILE;
}

export const rulesSection = z.partialRecord(z.enum(RULE_IDS), z.enum(['off', ...SEVERITIES]));

/** The schema of `.jobnet.yaml`. Every key is optional, because everything works without the file. */
export const configSchema = z
  .strictObject({
    version: z.literal(1).optional().describe('The version of this format.'),
    defaultNamespace: namespaceName.optional().describe('The namespace of objects that name none.'),
    exclude: z.array(z.string()).optional().describe('Files to leave out, in the syntax of .gitignore.'),
    rules: rulesSection.optional().describe('The severity of each rule, or "off".'),
    baseline: z
      .string()
      .min(1)
      .optional()
      .describe('A file from "jobnet check --write-baseline", relative to this one. Its findings are not reported.'),
    environments: environmentsSection.optional(),
    cluster: clusterSection.optional(),
    peers: peersSection.optional(),
    destinations: destinationsSection.optional(),
    flows: flowsSection.optional(),
    never: neverSection.optional(),
    operators: operatorsSection.optional(),
    codeflare: codeFlareSection.optional(),
    generate: generateSection.optional(),
  })
  .meta({ title: 'JobNet configuration' });

export interface Config extends Omit<z.infer<typeof configSchema>, 'flows' | 'never'> {
  readonly flows?: readonly DeclaredFlow[] | undefined;
  readonly never?: readonly Ban[] | undefined;
}

export interface ConfigProblem {
  readonly at: Span;
  readonly message: string;
  readonly fix?: Fix;
  /** A required setting is missing. */
  readonly isOmission?: boolean;
}

export interface ConfigFile {
  readonly config: Config;
  readonly problems: readonly ConfigProblem[];
}
