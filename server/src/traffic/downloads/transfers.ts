/** Finds what a command or a setting fetches or sends. */
import type { Field } from '../../manifests/field';
import { isLiteral } from '../../manifests/placeholders';
import { withoutCredentials } from '../hosts/named-hosts';
import { INSTALLERS } from './installers';

/** Stands for packages from an index, which have no URL of their own. */
export const PIP = 'pip';

export interface Transfer {
  /** A URL, `PIP`, or the word of another installer. */
  readonly source: string;
  /** The text that shows the transfer. */
  readonly field: Field;
  readonly isUpload?: boolean;
  /** The source is the index of a `pip install`. */
  readonly isIndex?: boolean;
  /** The files do not show that the transfer takes place, or that its host is outside the cluster. */
  readonly isInferred?: boolean;
}

const STORAGE_SCHEME = /^(hf|s3a?|gs|abfss?)$/;
const STORAGE_URL = /\b(?:hf|s3a?|gs|abfss?):\/\/[^\s"',]*/g;
const PIP_INSTALL = /\bpip3? +install\b[^\n;&|]*/g;
/** An install of local packages alone, all of whose dependencies the image may already hold. */
const ONLY_LOCAL = /install(?: +(?:-(?!r\b|-requirement)[\w-]+|["']?[./][^\s]*))+ *$/;
/** The variable with the packages that the entrypoint of Dask's images installs. */
const DASK_PACKAGES = 'EXTRA_PIP_PACKAGES';
const INDEX_URL = /[\s"](?:--index-url|-i)[=\s"',]+(https?:[^\s"']+)/;
const EXTRA_INDEX_URL = /--extra-index-url[=\s"',]+(https?:[^\s"']+)/g;
const EXTRA_INDEX_VARIABLE = /^(PIP|UV)_EXTRA_INDEX_URL$/;
const OFFLINE = /\s--(offline|no-network|no-download|cacheonly)\b/;
/** An option that takes the place of the usual repository. */
const REGISTRY = /\s--registry[=\s"']+(https?:[^\s"']+)/;
/** An option that adds a repository to the usual ones. */
const CHANNEL = /\s(?:-c|--channel|-X|--repository)[=\s"']+(https?:[^\s"']+)/g;
const FETCH = /(?:^|[\s;&|(/"'])(?:curl|wget|git clone) [^\n;&|]*/g;
const WEB_URL = /\s["']?(https?:\/\/[^\s"')]+)/;
const HUB_DOWNLOAD = /\b(?:hf|huggingface-cli) download +["']?([\w.-]+\/[\w.-]+)?/g;
const MAY_TRANSFER = /:\/\/|pip| download|\b(?:apt|apk|yum|yarn|conda)\b|(?:dnf|mamba|npm) /;
/** The text before a URL, where it says that the URL is written to. */
const BEFORE_TARGET =
  /(output|upload|storage[_-]?path|(checkpoint|log|save)s?[_.-]?dir)[\w.-]*[=\s"']+$|\b(cp|sync|rsync) (-\S+ )*[^\s:-][^\s:]* ["']?$/i;
/** Hosts that are known to be outside. Any other public name may lead to a load balancer of the cluster itself. */
const SURELY_PUBLIC = /(^|\.)(github\.com|githubusercontent\.com|gitlab\.com|huggingface\.co|googleapis\.com)$/;
const PUBLIC_NAME = /\.(com|net|org|io|ai|co|dev|edu|gov|sh|[a-z]{2})$/;

export function isStorageScheme(scheme: string | undefined): boolean {
  return STORAGE_SCHEME.test(scheme ?? '');
}

export function isPublicName(host: string): boolean {
  return isLiteral(host) && PUBLIC_NAME.test(host);
}

/** Where pip gets packages with some options: `PIP`, the URL of another index, or nowhere. */
export function findPackageSource(options: string): string | undefined {
  return options.includes('--no-index') ? undefined : (INDEX_URL.exec(options)?.[1] ?? PIP);
}

/** The downloads from `--extra-index-url`. pip goes on without such an index, unless a package is nowhere else. */
export function listExtraIndexTransfers(options: string, field: Field): Transfer[] {
  if (options.includes('--no-index')) return [];
  return Array.from(options.matchAll(EXTRA_INDEX_URL), ([, url = '']) => makeExtraIndexTransfer(url, field));
}

/**
 * What some text fetches or sends.
 * @param words The words of a command line, or one value.
 * @param setting The name of the variable or key that holds the value.
 */
export function listTransfersIn(words: readonly Field[], setting = ''): Transfer[] {
  const [first] = words;
  const written = words.map((word) => word.text() ?? '').join(' ');
  if (first && written !== '' && setting === DASK_PACKAGES) return [{ source: PIP, field: first, isInferred: true }];
  if (first && EXTRA_INDEX_VARIABLE.test(setting))
    return (written.match(/https?:\S+/g) ?? []).map((url) => makeExtraIndexTransfer(url, first));
  if (!first || !MAY_TRANSFER.test(written)) return [];
  const script = `${setting} ${written}`.replaceAll('\\\n', ' ').replace(/\s#.*/g, '');
  const holding = (text: string): Field => words.find((word) => word.text()?.includes(text)) ?? first;
  return [
    ...Array.from(script.matchAll(STORAGE_URL), ({ 0: source, index }) => {
      const isUpload = BEFORE_TARGET.test(script.slice(Math.max(0, index - 120), index));
      return { source, field: holding(source), isUpload };
    }),
    ...(script.match(PIP_INSTALL) ?? []).flatMap((command) => {
      const source = findPackageSource(command);
      return source === undefined
        ? []
        : [
            { source, field: holding('pip'), isIndex: true, isInferred: ONLY_LOCAL.test(command) },
            ...listExtraIndexTransfers(command, holding('--extra-index-url')),
          ];
    }),
    ...listInstallerTransfers(script, holding),
    ...Array.from(script.matchAll(HUB_DOWNLOAD), ([, repository = '']) => ({
      source: `hf://${repository}`,
      field: holding('download'),
    })),
    ...(script.match(FETCH) ?? []).flatMap((command) => {
      const source = WEB_URL.exec(command)?.[1] ?? '';
      const host = /^https?:\/\/([^:/?#]+)/.exec(withoutCredentials(source))?.[1] ?? '';
      const isPlain = /^[\w.-]+$/.test(host) && isPublicName(host);
      return isPlain ? { source, field: holding(source), isInferred: !SURELY_PUBLIC.test(host) } : [];
    }),
  ];
}

function makeExtraIndexTransfer(source: string, field: Field): Transfer {
  return { source, field, isIndex: true, isInferred: true };
}

/**
 * The downloads of package managers. They are always inferred, since the image may name a mirror inside the cluster.
 */
function listInstallerTransfers(script: string, holding: (text: string) => Field): Transfer[] {
  return INSTALLERS.flatMap((installer) =>
    (script.match(installer.command) ?? []).flatMap((command) => {
      if (OFFLINE.test(command)) return [];
      const usual = REGISTRY.exec(command)?.[1] ?? installer.source;
      const added = Array.from(command.matchAll(CHANNEL), ([, url = '']) => url);
      const field = holding(command.replace(/ .*/, ''));
      return [usual, ...added].map((source) => ({ source, field, isInferred: true }));
    }),
  );
}
