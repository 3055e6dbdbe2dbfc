/** What a program needs by the settings that its operator hands it, apart from those of its containers. */
import type { PodGroup } from '../../model/endpoints';
import { inferred, type Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import { transferFlows } from '../downloads/downloads';
import { transfersIn } from '../downloads/transfers';
import { hostsInText, type GivenText } from '../hosts/host-references';
import { callsToHost } from './service-calls';

/** @param others Further settings of the program, which may send a download to a mirror. */
export function programFlows(
  from: PodGroup,
  texts: readonly GivenText[],
  model: Model,
  others: readonly GivenText[] = [],
): Flow[] {
  const transfers = texts.flatMap(({ field, setting }) => transfersIn([field], setting));
  return [
    ...transferFlows(from, transfers, model, [...texts, ...others]),
    ...texts.flatMap(hostsInText).flatMap((reference) => callsToHost(reference, from, model)),
  ];
}

/** For pods that run parts of a program, and may or may not use what it is given. */
export function asInferred(flow: Flow): Flow {
  return flow.need.isInferred ? flow : { ...flow, need: inferred(flow.need) };
}
