import type { Command } from 'commander';
import { composeEnvironment, listUnplacedFiles, type Composition, type FileSource } from '../features/composition';
import { findKind } from '../sources/disk';
import { isWithin, toWorkspacePath } from '../util/paths';
import { addCommandWithInput, makeFormatOption, withInput, type Input, type InputOptions } from './input';
import { describePlace, formatPath, printJson, printLines, toPrintedPlace } from './output';

interface EnvironmentsOptions extends InputOptions {
  readonly format: 'text' | 'json';
  readonly file?: string;
}

export function addEnvironmentsCommand(program: Command): void {
  addCommandWithInput(program, 'environments', 'print which files are judged together, and why')
    .option('--file <path>', 'show only where this file or folder ends up')
    .addOption(makeFormatOption(['text', 'json']))
    .action((paths: string[], options: EnvironmentsOptions) => {
      if (options.file !== undefined && findKind(options.file) === undefined)
        throw new Error(`${options.file}: no such file or folder`);
      return withInput(paths, options, (input) => printEnvironments(input, options));
    });
}

function printEnvironments(
  { workspace, environments }: Input,
  { format, file, environment }: EnvironmentsOptions,
): void {
  const wanted = file === undefined ? undefined : toWorkspacePath(file);
  const narrow = (sources: readonly FileSource[]): readonly FileSource[] =>
    wanted === undefined
      ? sources
      : sources
          .map((source) => ({ ...source, paths: source.paths.filter((path) => isWithin(wanted, `${path}/`)) }))
          .filter(({ paths }) => paths.length > 0);
  const compositions = environments
    .map((each) => composeEnvironment(workspace, each))
    .map((each) => ({ ...each, sources: narrow(each.sources) }))
    .filter(({ sources }) => sources.length > 0);
  const unplaced = environment === undefined ? narrow(listUnplacedFiles(workspace)) : [];
  if (format === 'json')
    return printJson({ environments: compositions.map(toJson), unplaced: unplaced.map(toSourceJson) });
  const lines = [
    ...compositions.flatMap(({ name, reason, sources }) => [`${name}: ${reason}`, ...sources.flatMap(toLines)]),
    ...(unplaced.length > 0 ? ['In no environment', ...unplaced.flatMap(toLines)] : []),
  ];
  const nothing = `${file ?? 'The input'} holds no Kubernetes object, or is test data, excluded or ignored by git.`;
  printLines(lines.length > 0 ? lines : [nothing]);
}

function toLines({ reason, at, through, paths, leftOut }: FileSource): string[] {
  return [
    `  ${reason}${at ? ` (${describePlace(at)})` : ''}${through.length > 0 ? `, through ${through.join(' → ')}` : ''}`,
    ...paths.map((path) => `    ${formatPath(path)}`),
    ...leftOut.map((cause) => `    left out: ${cause}`),
  ];
}

function toJson({ name, reason, sources }: Composition): unknown {
  return { name, reason, sources: sources.map(toSourceJson) };
}

function toSourceJson({ reason, at, through, paths, leftOut }: FileSource): unknown {
  const place = at && toPrintedPlace(at);
  return { reason, file: place?.file, line: place?.line, through, files: paths.map(formatPath), leftOut };
}
