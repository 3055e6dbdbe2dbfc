import type { Command } from 'commander';
import { isLiteral } from '../manifests/placeholders';
import { getNameSpan } from '../manifests/resource';
import type { PodGroup } from '../model/endpoints';
import { groupBy, unique } from '../util/collections';
import { addCommandWithInput, makeFormatOption, withInput, type Input, type InputOptions } from './input';
import { describePlace, printJson, printLines, toPrintedPlace } from './output';

interface PodsOptions extends InputOptions {
  readonly format: 'text' | 'json';
}

interface Listed {
  readonly group: PodGroup;
  readonly environments: readonly string[];
}

export function addPodsCommand(program: Command): void {
  addCommandWithInput(program, 'pods', 'print the predicted pod groups')
    .addOption(makeFormatOption(['text', 'json']))
    .action((paths: string[], options: PodsOptions) =>
      withInput(paths, options, (input) => {
        const listed = listDistinctGroups(input);
        if (options.format === 'json') printJson({ pods: listed.map(toJson) });
        else if (listed.length === 0) printLines(['No pods.']);
        else printLines(listed.flatMap((each) => toLines(each, input.environments.length > 1)));
      }),
    );
}

/** The pod groups, with one that is the same in several environments listed once. */
function listDistinctGroups({ environments }: Input): Listed[] {
  const all = environments.flatMap(({ name, model }) => model.listAllPods().map((group) => ({ group, name })));
  const alike = groupBy(all, ({ group: { id, resource, labels } }) =>
    JSON.stringify([id, describePlace(resource.root.span), labels.all.map(({ key, value }) => [key, value])]),
  );
  return [...alike.values()].map((same) => ({
    group: same[0].group,
    environments: unique(same.map(({ name }) => name)),
  }));
}

function toJson({ group, environments }: Listed): unknown {
  const { file, line } = toPrintedPlace(getNameSpan(group.resource));
  return {
    id: group.id,
    labels: Object.fromEntries(group.labels.all.map(({ key, value }) => [key, isLiteral(value) ? value : null])),
    ports: group.ports?.map(({ name, port, protocol }) => ({ name, port, protocol })) ?? null,
    file,
    line,
    environments,
  };
}

function toLines({ group, environments }: Listed, namesEnvironments: boolean): string[] {
  const where =
    describePlace(getNameSpan(group.resource)) + (namesEnvironments ? `, in ${environments.join(', ')}` : '');
  return [
    `${group.id}  (${where})`,
    ...group.labels.all.map(({ key, value, origin, optional }) => {
      const source = typeof origin === 'string' ? origin : describePlace(origin.span);
      return `  ${key}=${value}  (${optional ? 'sometimes, ' : ''}from ${source})`;
    }),
    ...(group.labels.open ? ['  and labels that the files do not show'] : []),
  ];
}
