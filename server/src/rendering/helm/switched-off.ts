/** Names the values that would turn on the policies of a chart, so that those are not taken for checked. */
import type { Doubt } from '../../manifests/doubt';
import type { Field } from '../../manifests/field';
import type { Resource } from '../../manifests/resource';
import type { Span } from '../../manifests/source-file';
import { compareText, isDefined, minBy, unique } from '../../util/collections';
import { formatList } from '../../util/words';
import type { Inputs } from '../inputs';
import { isFetchedPath } from '../remote';
import { listStepsTo } from './expressions';
import type { Chart } from './values';
import { findObstaclesTo, findWrittenObjects, getRole, type WrittenObject } from './written-objects';

interface Switch {
  /** The path of the value, as the release would set it. */
  readonly path: string;
  readonly wanted: string;
  readonly at: Span;
}

/** A doubt that names the values that would turn on a chart's policies. `rendered` holds that chart's objects alone. */
export function doubtSwitchedOff(
  inputs: Inputs,
  chart: Chart,
  written: readonly WrittenObject[],
  rendered: readonly Resource[],
): Doubt | undefined {
  // A chart that is only borrowed has its own environment, and the templates of a fetched chart are not the user's.
  if (isFetchedPath(chart.folder) || !inputs.charts.has(chart.folder)) return undefined;
  const switches = [
    ...(rendered.some((each) => getRole(each) === 'policy') ? [] : findSwitches(written, chart)),
    ...findDependencySwitches(inputs, chart),
  ];
  const settings = unique(switches.map(({ path, wanted }) => `${path} to ${wanted}`)).sort(compareText);
  return (
    switches[0] && {
      cause: `The chart in ${inputs.getFolderArgument(chart.folder)} has policies that are off by default, and were not checked.`,
      remedy: `In the values of the release, set ${formatList(settings, 'and', 5)}, or turn them off there.`,
      at: switches[0].at,
    }
  );
}

/** The values that would turn on the written policies. One that also turns on a workload is only a last choice. */
function findSwitches(written: readonly WrittenObject[], chart: Chart): Switch[] {
  const switchesOf = (object: WrittenObject): (Switch | undefined)[] =>
    findObstaclesTo(object, { values: chart.values }).flatMap((obstacle) =>
      obstacle.kind === 'value' ? [findSwitch(obstacle.field, obstacle.wanted, chart, object.at)] : [],
    );
  const policies = written
    .filter(({ role }) => role === 'policy')
    .map(switchesOf)
    .filter((all): all is Switch[] => all.length > 0 && all.every(isDefined));
  if (policies.length === 0) return [];
  const ofWorkloads = written.filter(({ role }) => role === 'workload').flatMap(switchesOf);
  const own = policies.filter((all) => !all.some(({ path }) => ofWorkloads.some((each) => each?.path === path)));
  const nearest = minBy(own.length > 0 ? own : policies, ({ length }) => length) ?? [];
  return [...nearest, ...own.filter(({ length }) => length === nearest.length).flat()];
}

/** The conditions of the dependencies that are turned off, and that hold policies but no workload. */
function findDependencySwitches(inputs: Inputs, chart: Chart): Switch[] {
  return chart.subcharts.flatMap(({ folder, isOn, condition }) => {
    if (isOn || folder === undefined || !condition || !inputs.charts.has(folder)) return [];
    const written = findWrittenObjects(inputs, folder);
    const policy = written.find(({ role }) => role === 'policy');
    if (!policy || written.some(({ role }) => role === 'workload')) return [];
    return findSwitch(chart.values.get(...condition), 'true', chart, policy.at) ?? [];
  });
}

/** The switch for a value. Undefined if the release sets the value itself, since that is a deliberate choice. */
function findSwitch(field: Field, wanted: string, chart: Chart, policy: Span): Switch | undefined {
  if (field.node && !chart.isDefault(field.node)) return undefined;
  const steps = listStepsTo(field);
  return { path: [...(steps[0] === 'global' ? [] : chart.keys), ...steps].join('.'), wanted, at: field.node ?? policy };
}
