/** Package managers besides pip. Their repositories are set in the image, so the files show no host. */
import { PortSet } from '../../kubernetes/ports';

export interface Installer {
  /** The word for the installer's packages, as the source of a download and in the `serves` of a destination. */
  readonly source: string;
  readonly packages: string;
  /** Matches a whole command that fetches packages. */
  readonly command: RegExp;
  readonly ports: PortSet;
  /** Names of variables that choose another repository. */
  readonly mirror?: RegExp;
}

const HTTPS = PortSet.of(443);
/** The ports of a distribution's mirrors, many of which speak plain HTTP. */
const WEB = PortSet.ofEach([80, 443]);

const REST = String.raw`[^\n;&|]*`;
/** An option, which may have a value. */
const OPTION = String.raw` +-[^\s;&|]+(?: +[^\s;&|-][^\s;&|]*)?`;

export const INSTALLERS: readonly Installer[] = [
  {
    source: 'apt',
    packages: 'apt packages',
    command: matchCommand('apt-get|apt', 'install|update|(?:dist-|full-)?upgrade'),
    ports: WEB,
  },
  { source: 'apk', packages: 'apk packages', command: matchCommand('apk', 'add|update|upgrade'), ports: HTTPS },
  {
    source: 'rpm',
    packages: 'RPM packages',
    command: matchCommand('dnf|microdnf|yum', '(?:group)?install|update|upgrade|makecache'),
    ports: WEB,
  },
  {
    source: 'conda',
    packages: 'conda packages',
    command: matchCommand('conda|mamba|micromamba', '(?:env +)?(?:install|create|update)'),
    ports: HTTPS,
    mirror: /^(CONDA|MAMBA)_(CHANNEL_ALIAS|OFFLINE)$/,
  },
  {
    source: 'npm',
    packages: 'npm packages',
    command: matchCommand('npm|pnpm|yarn', '(?:global +)?(?:install|i|ci|add|update)'),
    ports: HTTPS,
    mirror: /^(NPM_CONFIG_(REGISTRY|OFFLINE)|YARN_(REGISTRY|NPM_REGISTRY_SERVER))$/i,
  },
];

export function findInstaller(source: string): Installer | undefined {
  return INSTALLERS.find((each) => each.source === source);
}

function matchCommand(programs: string, verbs: string): RegExp {
  return new RegExp(String.raw`(?<![\w.-])(?:${programs})(?:${OPTION}){0,8} +(?:${verbs})(?![\w:-])${REST}`, 'g');
}
