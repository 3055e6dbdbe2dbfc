import { describeBan, findConflicts, locateBan } from '../model/conflicts';
import type { Model } from '../model/model';
import { unique } from '../util/collections';
import { listed } from '../util/words';
import type { Report } from './rule';

/** A blocked flow that a promise forbids gets no fix, since only its author knows which of the two is wrong. */
export function noteConflicts(report: Report, model: Model): Report {
  const { blockades, message, related = [], fixes } = report;
  if (!model.config.never || !blockades) return report;
  const bans = unique(blockades.flatMap(({ flow, closed }) => findConflicts({ ...flow, ports: closed }, model)));
  if (bans.length === 0) return report;
  return {
    ...report,
    message: `${message} This need conflicts with ${listed(bans.map(describeBan))}, so one of them has to change.`,
    related: [...bans.map((ban) => ({ at: locateBan(ban), message: 'This promise forbids it.' })), ...related],
    fixes(all) {
      const permitted = all.filter(({ flow, closed }) => findConflicts({ ...flow, ports: closed }, model).length === 0);
      return permitted.length > 0 ? (fixes?.(permitted) ?? []) : [];
    },
  };
}
