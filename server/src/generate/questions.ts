/** The choices for a scope as boxes to tick. A choice that would change nothing is not asked. */
import type { Choices } from '../config/generate';
import type { Listener } from '../model/endpoints';
import type { Model } from '../model/model';
import { getScraper, INTERNET } from '../model/platform';
import { computeListenerPorts, describeListener } from '../model/ports';
import { getPrinterFor, PRINTERS } from '../policy/dialects';
import { unique } from '../util/collections';
import { formatList } from '../util/words';
import { describeNamespace } from './build-scope';
import { awaitsNamespace, isMonitored, listClientListeners, listUnscrapedListeners } from './demands/chosen';
import { findServedPorts, listConfiguredClients } from './demands/service-clients';
import { listProfilesFor, STANDARD_PROFILE } from './generate';
import { isEnforcedBy } from './remarks/dialect-remarks';
import type { Scope } from './scope';
import { Surroundings } from './surroundings';

export interface Question {
  readonly id: string;
  readonly heading: string;
  readonly label: string;
  readonly detail: string;
  readonly isTicked: boolean;
  /** The question that has to be ticked for this one to be. */
  readonly requires?: string | undefined;
  /** The questions that cannot be ticked along with this one. */
  readonly excludes?: readonly string[];
}

const [INGRESS, EGRESS, FORM, DIALECT] = ['Ingress', 'Egress', 'Form', 'Dialect'];

/** The printers other than the standard one, which is used if none of these is ticked. */
const OTHER_PRINTERS = PRINTERS.filter((printer) => printer !== getPrinterFor());

/** @param earlier The choices that were made when the scope's policies were last generated. */
export function listQuestionsFor(scope: Scope, earlier: Choices, model: Model): Question[] {
  const { clients, monitoring, egress, internet, profile, dialect } = {
    ...getDefaultChoices(scope, model),
    ...earlier,
  };
  const listeners = scope.jobs.flatMap(listClientListeners).map(([, listener]) => listener);
  const services = unique(findServedPorts(scope, model).map(({ service }) => `Service "${service.name}"`));
  const portsOf = (some: readonly Listener[]): string => formatList(unique(some.map(describeListener)));
  const guarded = listeners.filter(({ authenticated }) => authenticated);
  const metrics = computeListenerPorts(listUnscrapedListeners(scope).map(([, listener]) => listener));
  const downloads = unique(scope.demands.filter(({ to }) => to === INTERNET).map(({ need }) => need.reason));
  const surroundings = new Surroundings(scope, model);
  const isRestricted = scope.subjects.every((pods) => surroundings.listIsolatingPolicies(pods, 'egress').length > 0);
  const profiles = listProfilesFor(scope, model);
  const questions: (Question | false)[] = [
    listeners.length + services.length > 0 && {
      id: 'namespace',
      heading: INGRESS,
      label: `Clients: every pod in ${describeNamespace(scope.namespace)}`,
      detail: `Opens ${formatList([...unique(listeners.map(describeListener)), ...services])}.`,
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
      detail: `Opens ${String(metrics)} to ${describeNamespace(getScraper(model.config).namespace)}.`,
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

/**
 * The choices in which the answers differ from the defaults, so that a later change to the configuration still applies.
 */
export function readChoices(ticked: readonly string[], scope: Scope, model: Model): Choices {
  const asked = listQuestionsFor(scope, {}, model);
  const isChanged = (...ids: string[]): boolean =>
    asked.some(({ id, isTicked }) => ids.includes(id) && isTicked !== ticked.includes(id));
  const profiles = listProfilesFor(scope, model).map(({ id }) => id);
  const clients = (['anyone', 'namespace'] as const).find((id) => ticked.includes(id)) ?? 'known';
  const dialect = (OTHER_PRINTERS.find(({ id }) => ticked.includes(id)) ?? getPrinterFor()).id;
  return {
    ...(isChanged('namespace', 'anyone') && { clients }),
    ...(isChanged('monitoring') && { monitoring: ticked.includes('monitoring') }),
    ...(isChanged('egress') && { egress: ticked.includes('egress') }),
    ...(isChanged('egress', 'internet') &&
      ticked.includes('internet') !== (model.config.generate?.internet ?? false) && {
        internet: ticked.includes('internet'),
      }),
    ...(isChanged(...profiles) && { profile: profiles.find((id) => ticked.includes(id)) ?? STANDARD_PROFILE }),
    ...(dialect !== getPrinterFor(model.config.generate?.dialect).id && { dialect }),
  };
}

function getDefaultChoices(scope: Scope, model: Model): Choices {
  const configured = model.config.generate ?? {};
  const servesNamespace =
    scope.jobs.flat().some((pods) => awaitsNamespace(pods, scope, model).length > 0) ||
    findServedPorts(scope, model).some(({ to, isCalled }) => !isCalled && !listConfiguredClients(to, model));
  return {
    clients: servesNamespace ? 'namespace' : 'known',
    monitoring: isMonitored(configured, model),
    ...configured,
  };
}
