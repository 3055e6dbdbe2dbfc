/** The files that Flux leaves out of a source, by `.sourceignore` files and the source's `ignore` field. */
import { posix } from 'node:path';
import ignore from 'ignore';
import type { Inputs } from '../../rendering/inputs';
import { isWithin, listFoldersAbove } from '../../util/paths';
import type { Artifact } from './sources';

interface Pattern {
  readonly matches: (path: string) => boolean;
  readonly isNegated: boolean;
}

export const IGNORED = 'is left out of the source by an ignore pattern';

/** Flux's default patterns, as far as they can match YAML. They hold for a source with no pattern of its own. */
const DEFAULTS = `.github/ .circleci/ .travis.yml .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml
  codeship-services.yml codeship-steps.yml .goreleaser.yml .sops.yaml .flux.yaml`.replace(/\s+/g, '\n');

/** Makes the test for ignored paths. Unlike in git, the last matching pattern decides even below an ignored folder. */
export function makeIgnoreTest(inputs: Inputs, { top, ignore: stated }: Artifact): (path: string) => boolean {
  const byFolder = new Map<string, readonly Pattern[]>();
  const patternsIn = (folder: string): readonly Pattern[] => {
    const patterns =
      byFolder.get(folder) ?? readPatterns(inputs.peek(posix.join(folder, '.sourceignore'))?.text ?? '', folder);
    byFolder.set(folder, patterns);
    return patterns;
  };
  const [own, defaults] = [readPatterns(stated, top), readPatterns(DEFAULTS, top)];
  return (path) => {
    const folders = listFoldersAbove(path).filter((folder) => isWithin(top, `${folder}/`));
    const patterns = [...folders.reverse().flatMap(patternsIn), ...own];
    return (patterns.length > 0 ? patterns : defaults).findLast(({ matches }) => matches(path))?.isNegated === false;
  };
}

function readPatterns(text: string, folder: string): Pattern[] {
  return (text.match(/^[^#\r\n].*/gm) ?? []).map((line) => {
    const matcher = ignore({ ignorecase: false, allowRelativePaths: true }).add(line.replace(/^!/, ''));
    return {
      matches: (path) => isWithin(folder, path) && matcher.ignores(posix.relative(folder, path)),
      isNegated: line.startsWith('!'),
    };
  });
}
