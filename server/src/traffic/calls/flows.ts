/** Makes the flows for the programs and URLs that a pod's command line or settings name. */
import type { Field } from '../../manifests/field';
import { isLiteral } from '../../manifests/placeholders';
import type { PodGroup } from '../../model/endpoints';
import { markInferred, type Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import { INTERNET } from '../../model/platform';
import { listServingDestinations } from '../downloads/destinations';
import { predictDownloadFlows, predictTransferFlows } from '../downloads/downloads';
import { isPublicName, isStorageScheme, listTransfersIn } from '../downloads/transfers';
import { listHostsInText, type GivenText } from '../hosts/host-references';
import { withoutCredentials } from '../hosts/named-hosts';
import { predictCallsToHost } from './service-calls';

/**
 * What a program needs by the settings that its operator hands it, apart from those of its containers.
 * @param others Further settings of the program, which may send a download to a mirror.
 */
export function predictProgramFlows(
  from: PodGroup,
  texts: readonly GivenText[],
  model: Model,
  others: readonly GivenText[] = [],
): Flow[] {
  const transfers = texts.flatMap(({ field, setting }) => listTransfersIn([field], setting));
  return [
    ...predictTransferFlows(from, transfers, model, [...texts, ...others]),
    ...texts.flatMap(listHostsInText).flatMap((reference) => predictCallsToHost(reference, from, model)),
  ];
}

/** Marks a flow as inferred, for pods that run parts of a program and may or may not use what it is given. */
export function asInferred(flow: Flow): Flow {
  return flow.need.isInferred ? flow : { ...flow, need: markInferred(flow.need) };
}

/** The endpoint of an object store is often written without a scheme. */
const BARE_ENDPOINT = /^[\w.-]+(:\d+|\.(com|net|org|io|svc|local))$/;
const CLOUD_HOST = /\.(amazonaws\.com|googleapis\.com|windows\.net|r2\.cloudflarestorage\.com)$/;
const URL_START = /^([a-z][a-z\d]*):\/\/([^/:?#]+)(?::(\d+))?/i;

/** The flows behind a URL that pods read or write: to a Service, a configured destination or the internet. */
export function predictUrlFlows(from: PodGroup, written: string, field: Field, model: Model): Flow[] {
  const url = BARE_ENDPOINT.test(written) ? `https://${written}` : written;
  const [, scheme, host, port] = URL_START.exec(withoutCredentials(url)) ?? [];
  if (scheme === undefined || host === undefined) return [];
  if (isStorageScheme(scheme))
    return predictDownloadFlows(from, isLiteral(host) ? url : `${scheme}://`, field.span, model);
  if (!isLiteral(host)) return [];
  const calls = predictCallsToHost(
    { host, scheme, port: port === undefined ? undefined : Number(port), field },
    from,
    model,
  );
  return calls.length === 0 && /^https?$/.test(scheme) ? predictDownloadFlows(from, url, field.span, model) : calls;
}

/**
 * The flows to the endpoint that stands in for a cloud's object store. Only a cloud's own name is sure to be public.
 * @param store A URL of what is kept there. A destination that serves it says where an outside endpoint is.
 */
export function predictEndpointFlows(from: PodGroup, endpoint: Field, store: string, model: Model): Flow[] {
  const flows = predictUrlFlows(from, endpoint.text() ?? '', endpoint, model);
  if (flows.some(({ to }) => to !== INTERNET)) return flows;
  if (listServingDestinations(store, model).length > 0) return predictDownloadFlows(from, store, endpoint.span, model);
  return flows
    .filter(({ host = '' }) => isPublicName(host))
    .map((flow) => (CLOUD_HOST.test(flow.host ?? '') ? flow : { ...flow, need: markInferred(flow.need) }));
}
