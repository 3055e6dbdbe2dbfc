/**
 * What yaml-language-server does beside JobNet, as the user of another editor declares it. VS Code declares nothing:
 * there `client/src/other-extensions.ts` sees what else is offered and reported, and drops JobNet's repeats.
 */
import { posix } from 'node:path';
import picomatch from 'picomatch';
import type { Finding } from '../analysis/findings/finding';
import { getText, listDocumentSpans } from '../manifests/documents';
import type { Resource } from '../manifests/resource';
import { findLineText, toPosition, type SourceFile, type Span } from '../manifests/source-file';
import type { SchemaFault } from '../manifests/structural-fault';
import { listStockErrors } from '../manifests/syntax';
import type { InitializationOptions } from './protocol';

const SCHEMA_MODELINE = /^#\s+(?:yaml-language-server\s*:.*\$schema\s*[=:]|\$schema:)\s*(\S+)/m;
const DISABLING_COMMENT = /^\s*#\s*yaml-language-server-disable\b/;
const CONFIG_SCHEMA_NAME = 'jobnet.schema.json';

/** The groups that Kubernetes serves itself. The schemas of other kinds leave their root and any metadata open. */
const BUILT_IN_GROUP = /^(\w*|(networking|admissionregistration)\.k8s\.io)$/;

/** The longest document, in characters, to parse as the YAML server does. Its search for repeated keys is quadratic. */
const LONGEST_DOCUMENT = 50_000;

export class YamlServer {
  /** The files that are open as YAML. The YAML server hears of no others. */
  private readonly open = new Set<string>();
  private readonly changedPaths = new Set<string>();
  private readonly isListed: (path: string) => boolean;

  /** @param schemaFiles Patterns that may start at any folder, as in the YAML server's own setting. */
  constructor(schemaFiles: readonly string[]) {
    const patterns = schemaFiles.map((glob) => posix.join('**', glob));
    this.isListed = picomatch(patterns, { dot: true });
  }

  /** Whether the YAML server checks and completes the fields of a file. */
  hasSchemaFor({ path, text }: SourceFile): boolean {
    return this.isListed(path) || (SCHEMA_MODELINE.exec(text)?.[1] ?? 'none') !== 'none';
  }

  setOpen(path: string, isOpen: boolean): void {
    if (isOpen !== this.open.has(path)) this.changedPaths.add(path);
    if (isOpen) this.open.add(path);
    else this.open.delete(path);
  }

  /** The files that the YAML server has begun or ceased to report on since the last call. */
  takeChangedPaths(): string[] {
    const paths = [...this.changedPaths];
    this.changedPaths.clear();
    return paths;
  }

  /** Leaves out the findings of a file that the YAML server is sure to report too. Twice is better than never. */
  sift(path: string, findings: readonly Finding[]): readonly Finding[] {
    const file = findings.find(({ reports: [{ report }] }) => report.structuralFault)?.at.file;
    if (!file || !this.open.has(path)) return findings;
    const documents = [...listDocumentSpans(file)];
    const errorLines = new Map<Span, readonly number[]>();
    return findings.filter(({ at, reports: [{ report, resource }] }) => {
      const fault = report.structuralFault;
      const document = fault && documents.findLast(({ start }) => start <= at.start);
      if (!document) return true;
      const { line } = toPosition(file, at.start);
      if (DISABLING_COMMENT.test(findLineText(file, line - 1) ?? '')) return true;
      if (fault.kind !== 'syntax') return !this.isFoundBySchema(fault, document, resource);
      errorLines.set(document, errorLines.get(document) ?? listErrorLines(document));
      return !errorLines.get(document)?.includes(line);
    });
  }

  /**
   * Whether the YAML server's schema shows a fault.
   * @param resource The object with the fault. Undefined in `.jobnet.yaml`.
   */
  private isFoundBySchema(fault: SchemaFault, document: Span, resource: Resource | undefined): boolean {
    if (resource && !isDescribedBySchema(fault, getText(document), resource)) return false;
    // A modeline overrides the server's settings.
    const address = SCHEMA_MODELINE.exec(getHeading(document))?.[1]?.toLowerCase();
    if (address === undefined) return this.isListed(document.file.path) && !SCHEMA_MODELINE.test(document.file.text);
    if (!resource) return address.endsWith(CONFIG_SCHEMA_NAME);
    // Published schemas are named after their kind, and by convention only a "strict" one forbids other keys.
    return address.includes(resource.kind.toLowerCase()) && (fault.kind === 'type' || address.includes('strict'));
  }
}

/** The YAML server that the client declares. Undefined where none runs. */
export function findYamlServer({ yamlServer }: InitializationOptions): YamlServer | undefined {
  if (!yamlServer) return undefined;
  return new YamlServer(yamlServer === true ? [] : (yamlServer.schemaFiles ?? []));
}

/** The text above the first key of a document, which is the only place where a modeline counts. */
function getHeading({ file: { text }, start, end }: Span): string {
  const isFirst = !/^ *[^\s#]/m.test(text.slice(0, start));
  const whole = text.slice(isFirst ? 0 : start, end);
  return whole.slice(0, whole.search(/^(?!---) *[^\s#]/m));
}

function listErrorLines(document: Span): number[] {
  if (document.end - document.start > LONGEST_DOCUMENT) return [];
  return listStockErrors(getText(document)).map((offset) => toPosition(document.file, document.start + offset).line);
}

/** Whether a schema covers a fault. Not if it comes from elsewhere, as from a kustomization, a template or values. */
function isDescribedBySchema({ kind, field }: SchemaFault, document: string, resource: Resource): boolean {
  if (resource.file.template || /^kind: ["']?(\w+)/m.exec(document)?.[1] !== resource.kind) return false;
  const isAtRoot = kind === 'key' && field.parent?.parent === undefined;
  return BUILT_IN_GROUP.test(resource.group) || !(isAtRoot || /\bmetadata\b/.test(field.path));
}
