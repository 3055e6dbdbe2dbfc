/** What pods lose when their egress is limited, and what stays open all the same. */
import type { Choices } from '../../config/generate';
import { PortSet } from '../../kubernetes/ports';
import type { Endpoint } from '../../model/endpoints';
import type { Demand } from '../../model/flows';
import { INTERNET } from '../../model/platform';
import type { PolicyPrinter } from '../../policy/dialect';
import { groupBy, unique } from '../../util/collections';
import { formatList } from '../../util/words';
import { hasDomain } from '../demands/named-ends';
import type { Needs } from '../demands/needs';
import { listClosedHosts } from './closed-hosts';

export const ALLOW_THE_INTERNET = 'Generate again with the internet allowed';

const ONLY_BY_NAME =
  'The hosts that the rules name stay open. If one redirects to another, add that under "destinations" in .jobnet.yaml.';

const SAME_LOSS = /^the job cannot download /;

export function describeLostTraffic(
  needs: readonly Needs[],
  { internet }: Choices,
  { namesDomains }: PolicyPrinter,
): string[] {
  const restricted = new Set<Endpoint>(needs.flatMap((view) => view.restricted));
  const [wanted, admitted] = [needs.flatMap(({ scope }) => scope.demands), needs.flatMap(({ demands }) => demands)];
  const named = new Set(
    admitted.filter(({ from, to }) => hasDomain(to) && restricted.has(from)).map(({ need }) => need),
  );
  const lost = internet
    ? []
    : wanted.filter(({ from, to, need }) => to === INTERNET && restricted.has(from) && !named.has(need));
  const needsNames = wanted.some(({ from, to }) => hasDomain(to) && restricted.has(from));
  const losses = unique(lost.map(({ need }) => need.consequence));
  const jobs = needs.flatMap(({ scope }) => scope.jobs.flat());
  const isCutOff = !internet && (losses.length > 0 || jobs.some((pods) => restricted.has(pods)));
  const hosts = listClosedHosts(needs).filter((host) => !losses.some((loss) => namesHost(loss, host)));
  return [
    ...(isCutOff ? [describeInternet(losses, needsNames || named.size + hosts.length > 0)] : []),
    ...(named.size > 0 && !internet ? [ONLY_BY_NAME] : []),
    ...describeOpenToEveryAddress(admitted.filter(({ from }) => restricted.has(from))),
    ...(hosts.length > 0 ? [describeHosts(hosts, namesDomains ? 'domains' : 'addresses')] : []),
  ];
}

function describeInternet(losses: readonly string[], namesHosts: boolean): string {
  if (losses.length === 0)
    return `The internet is cut off.${namesHosts ? '' : ' The manifests show no download that needs it.'}`;
  const downloads = losses.filter((loss) => SAME_LOSS.test(loss));
  const shortened = downloads.map((loss, at) => (at > 0 ? loss.replace(SAME_LOSS, '') : loss));
  const clauses = [
    ...(downloads.length > 0 ? [formatList(shortened, 'or', Infinity)] : []),
    ...losses.filter((loss) => !downloads.includes(loss)),
  ];
  return (
    `The internet is cut off, so ${clauses.join(', and ')}. ${ALLOW_THE_INTERNET}, ` +
    'or name a mirror under "destinations" in .jobnet.yaml.'
  );
}

/** The note on hosts that no rule admits. `key` is the setting of a destination that the dialect can write. */
function describeHosts(hosts: readonly string[], key: string): string {
  return (
    `No rule admits ${formatList(hosts, 'or', Infinity)}, which the manifests name. To admit a host, give its ${key} ` +
    'and ports under "destinations" in .jobnet.yaml, and how its URL starts under "serves".'
  );
}

/** A note for each host whose address is not known, since its rule can only limit the port. */
function describeOpenToEveryAddress(demands: readonly Demand[]): string[] {
  const open = demands.flatMap(({ to, ports }) => {
    if (to.kind !== 'address' || to.admittedAs.length > 0) return [];
    const anywhere = to.usual ? ports.subtract(ports.subtract(to.usual.anywhereOn)) : ports;
    return anywhere.isEmpty ? [] : { id: to.id, anywhere };
  });
  return Array.from(
    groupBy(open, ({ id }) => id),
    ([id, same]) =>
      `Egress on ${String(PortSet.union(same.map(({ anywhere }) => anywhere)))} stays open to every address, because the address of ${id} is not known.`,
  );
}

/** Whether the text about a lost download names this host already. */
function namesHost(loss: string, host: string): boolean {
  return [host, host.replace(/:(443|80)$/, '')].some((name) => loss.endsWith(` ${name}`) || loss.endsWith(`//${name}`));
}
