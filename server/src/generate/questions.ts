/** The choices for a scope as boxes to tick. A choice that would change nothing is not asked. */
import type { Choices } from '../config/generate';
import type { Listener } from '../model/endpoints';
import type { Model } from '../model/model';
import { INTERNET, scraper } from '../model/platform';
import { describeListener, listenerPorts } from '../model/ports';
import { printerFor, PRINTERS } from '../policy/dialects';
import { unique } from '../util/collections';
import { listed } from '../util/words';
import { describeNamespace } from './build-scope';
import { awaitsNamespace, clientListeners, isMonitored, unscrapedListeners } from './demands';
import { isEnforcedBy } from './dialect-remarks';
import { profilesFor, STANDARD_PROFILE } from './generate';
import type { Scope } from './scope';
import { configuredClientsOf, findServedPorts } from './service-clients';
import { Surroundings } from './surroundings';

export interface Question {
  readonly id: string;
  readonly heading: string;
  readonly label: string;
  readonly detail: string;
  readonly isTicked: boolean;
  /** The question that has to be ticked for this one to be. */
  readonly requires?: string | undefined;
  /** The questions that cannot be ticked along with it. */
  readonly excludes?: readonly string[];
}

const [INGRESS, EGRESS, FORM, DIALECT] = ['Ingress', 'Egress', 'Form', 'Dialect'];

/** With none of these ticked, the policies are standard ones. */
const OTHER_PRINTERS = PRINTERS.filter((printer) => printer !== printerFor());

/** @param earlier The choices that were made when it was last generated. */
export function questionsFor(scope: Scope, earlier: Choices, model: Model): Question[] {
  const { clients, monitoring, egress, internet, profile, dialect } = { ...defaultsFor(scope, model), ...earlier };
  const listeners = scope.jobs.flatMap(clientListeners).map(([, listener]) => listener);
  const services = unique(findServedPorts(scope, model).map(({ service }) => `Service "${service.name}"`));
  const portsOf = (some: readonly Listener[]): string => listed(unique(some.map(describeListener)));
  const guarded = listeners.filter(({ authenticated }) => authenticated);
  const metrics = listenerPorts(unscrapedListeners(scope).map(([, listener]) => listener));
  const downloads = unique(scope.demands.filter(({ to }) => to === INTERNET).map(({ need }) => need.reason));
  const surroundings = new Surroundings(scope, model);
  const isRestricted = scope.subjects.every((pods) => surroundings.isolating(pods, 'egress').length > 0);
  const profiles = profilesFor(scope, model);
  const questions: (Question | false)[] = [
    listeners.length + services.length > 0 && {
      id: 'namespace',
      heading: INGRESS,
      label: `Clients: every pod in ${describeNamespace(scope.namespace)}`,
      detail: `Opens ${listed([...unique(listeners.map(describeListener)), ...services])}.`,
      isTicked: clients !== 'known',
    },
    guarded.length > 0 && {
      id: 'anyone',
      heading: INGRESS,
      label: 'Clients: anyone with credentials',
      detail: `Opens ${portsOf(guarded)} to every address.`,
      isTicked: clients === 'anyone',
      requires: 'namespace',
    },
    !metrics.isEmpty && {
      id: 'monitoring',
      heading: INGRESS,
      label: 'Monitoring',
      detail: `Opens ${String(metrics)} to ${describeNamespace(scraper(model.config).namespace)}.`,
      isTicked: monitoring === true,
    },
    !isRestricted && {
      id: 'egress',
      heading: EGRESS,
      label: 'Limit egress',
      detail: 'To DNS, the pods of the job, and what the manifests need.',
      isTicked: egress === true,
    },
    scope.subjects.some((pods) => pods !== scope.everyPod) && {
      id: 'internet',
      heading: EGRESS,
      label: isRestricted ? 'Allow the internet' : 'Limit egress, but allow the internet',
      detail: ['Public addresses only, on 443.', ...downloads.slice(0, 1)].join(' '),
      isTicked: internet === true && (isRestricted || egress === true),
      requires: isRestricted ? undefined : 'egress',
    },
    ...profiles.map(({ id, title, description }) => ({
      id,
      heading: FORM,
      label: title,
      detail: description,
      isTicked: profile === id,
      excludes: profiles.map((other) => other.id).filter((other) => other !== id),
    })),
    ...OTHER_PRINTERS.filter(
      (printer) => printer.id === dialect || isEnforcedBy(model.config.cluster?.plugin, printer),
    ).map(({ id, title, summary }) => ({
      id,
      heading: DIALECT,
      label: `Write ${title}`,
      detail: summary,
      isTicked: dialect === id,
      excludes: OTHER_PRINTERS.map((other) => other.id).filter((other) => other !== id),
    })),
  ];
  return questions.filter((question) => question !== false);
}

/** Only where the answers differ from the defaults, so that a later change to the configuration still applies. */
export function choicesFrom(ticked: readonly string[], scope: Scope, model: Model): Choices {
  const asked = questionsFor(scope, {}, model);
  const isChanged = (...ids: string[]): boolean =>
    asked.some(({ id, isTicked }) => ids.includes(id) && isTicked !== ticked.includes(id));
  const profiles = profilesFor(scope, model).map(({ id }) => id);
  const clients = (['anyone', 'namespace'] as const).find((id) => ticked.includes(id)) ?? 'known';
  const dialect = (OTHER_PRINTERS.find(({ id }) => ticked.includes(id)) ?? printerFor()).id;
  return {
    ...(isChanged('namespace', 'anyone') && { clients }),
    ...(isChanged('monitoring') && { monitoring: ticked.includes('monitoring') }),
    ...(isChanged('egress') && { egress: ticked.includes('egress') }),
    ...(isChanged('egress', 'internet') &&
      ticked.includes('internet') !== (model.config.generate?.internet ?? false) && {
        internet: ticked.includes('internet'),
      }),
    ...(isChanged(...profiles) && { profile: profiles.find((id) => ticked.includes(id)) ?? STANDARD_PROFILE }),
    ...(dialect !== printerFor(model.config.generate?.dialect).id && { dialect }),
  };
}

function defaultsFor(scope: Scope, model: Model): Choices {
  const configured = model.config.generate ?? {};
  const servesNamespace =
    scope.jobs.flat().some((pods) => awaitsNamespace(pods, scope, model).length > 0) ||
    findServedPorts(scope, model).some(({ to, isCalled }) => !isCalled && !configuredClientsOf(to, model));
  return {
    clients: servesNamespace ? 'namespace' : 'known',
    monitoring: isMonitored(configured, model),
    ...configured,
  };
}
