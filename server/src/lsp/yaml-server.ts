/**
 * What yaml-language-server does beside JobNet, as the user of another editor declares it. VS Code declares nothing:
 * there `client/src/other-extensions.ts` sees what else is offered and reported, and drops JobNet's repeats.
 */
import { posix } from 'node:path';
import picomatch from 'picomatch';
import type { SourceFile } from '../manifests/source-file';
import type { InitializationOptions } from './protocol';

const SCHEMA_MODELINE = /^#\s+(yaml-language-server\s*:.*\$schema\s*[=:]|\$schema:)\s*(?!none\b)\S/m;

export interface YamlServer {
  /** Whether it checks and completes the fields of a file. */
  hasSchemaFor(file: SourceFile): boolean;
}

/** Undefined where none runs. */
export function findYamlServer({ yamlServer }: InitializationOptions): YamlServer | undefined {
  if (!yamlServer) return undefined;
  // As in its own setting, a pattern may start at any folder.
  const patterns = (yamlServer === true ? [] : (yamlServer.schemaFiles ?? [])).map((glob) => posix.join('**', glob));
  const isListed = picomatch(patterns, { dot: true });
  return { hasSchemaFor: ({ path, text }) => isListed(path) || SCHEMA_MODELINE.test(text) };
}
