import { InvalidArgumentError, type Command } from 'commander';
import { canMeet, listEndpointsNamed, listOpenConnections } from '../analysis/connections';
import { isPort, PortSet, PROTOCOLS, type Protocol } from '../kubernetes/ports';
import { explainAccess, type Explanation } from '../reachability/explain';
import { groupBy, unique } from '../util/collections';
import { findClosestTypo, formatList } from '../util/words';
import { addCommandWithInput, makeFormatOption, withInput, type Input, type InputOptions } from './input';
import { checkNamespaceOf } from './namespaces';
import { describePlace, printJson, printLines, toPrintedPlace } from './output';

interface ReachOptions extends InputOptions {
  readonly from?: string;
  readonly to?: string;
  readonly port?: number;
  readonly protocol: Protocol;
  readonly format: 'text' | 'json';
}

export function addReachCommand(program: Command): void {
  addCommandWithInput(program, 'reach', 'explain one connection, or print all of them')
    .option('--from <endpoint>', 'a pod group id, ip:ADDRESS, host:NAME, api-server, or pod:NAMESPACE[:key=value,...]')
    .option('--to <endpoint>', 'as --from')
    .option('--port <number>', 'the port of the destination pod', parsePort)
    .option('--protocol <protocol>', formatList(PROTOCOLS, 'or'), parseProtocol, 'TCP')
    .addOption(makeFormatOption(['text', 'json']))
    .action((paths: string[], options: ReachOptions) => {
      const { from, to, port, protocol, format } = options;
      if ((from ?? to ?? port) === undefined)
        return withInput(paths, options, (input) => printOpenConnections(input, format));
      if (from === undefined || to === undefined || port === undefined)
        throw new Error('give --from, --to and --port together');
      return withInput(paths, options, (input) =>
        printExplanation(explainOneConnection(input, from, to, PortSet.of(port, protocol)), format),
      );
    });
}

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && isPort(Number(text))) return Number(text);
  throw new InvalidArgumentError('A port is a number from 1 to 65535.');
}

function parseProtocol(text: string): Protocol {
  const protocol = PROTOCOLS.find((known) => known === text.toUpperCase());
  if (protocol) return protocol;
  throw new InvalidArgumentError(`A protocol is ${formatList(PROTOCOLS, 'or')}.`);
}

function explainOneConnection(input: Input, source: string, destination: string, ports: PortSet): Explanation {
  input.workspace.joinNamespaces(
    [source, destination].flatMap((end) => /^(?:pod:)?([^:/]+)(?:[:/]|$)/.exec(end)?.[1] ?? []),
  );
  for (const { model } of input.environments.slice(0, 1)) {
    const imagined = unique([source, destination]).filter((end) => end.startsWith('pod:'));
    for (const pods of imagined.flatMap((end) => listEndpointsNamed(end, model)))
      if (pods.kind !== 'address') checkNamespaceOf(pods, input);
  }
  const answers = input.environments.flatMap(({ name, model }) =>
    listEndpointsNamed(source, model).flatMap((from) =>
      listEndpointsNamed(destination, model)
        .filter((to) => canMeet(from, to, model))
        .map((to) => ({ name, explanation: explainAccess(model, { from, to, ports }) })),
    ),
  );
  const [first] = answers;
  if (!first) throw new Error(explainNoAnswer(input, [source, destination]));
  const byVerdict = [...groupBy(answers, ({ explanation }) => explanation.verdict)];
  if (byVerdict.length === 1) return first.explanation;
  // Alternatives within one environment leave the answer open, as no option could choose between them.
  if (unique(answers.map(({ name }) => name)).length === 1) {
    return { verdict: 'unknown', sides: answers.flatMap(({ explanation }) => explanation.sides) };
  }
  const verdicts = byVerdict.map(
    ([verdict, same]) => `${verdict} in ${formatList(unique(same.map(({ name }) => name)))}`,
  );
  throw new Error(`it is ${verdicts.join('; ')}. Choose with --environment.`);
}

function explainNoAnswer({ environments }: Input, ends: readonly string[]): string {
  const missing = ends.find((end) => environments.every(({ model }) => listEndpointsNamed(end, model).length === 0));
  if (missing === undefined) return 'no environment holds both ends';
  const meant = findClosestTypo(
    missing,
    environments.flatMap(({ model }) => model.listAllPods().map(({ id }) => id)),
  );
  const advice = meant === undefined ? '"jobnet pods" lists the pod groups.' : `Did you mean ${meant}?`;
  return `${missing} is not a pod group, ip:ADDRESS, host:NAME or pod:NAMESPACE[:key=value,...]. ${advice}`;
}

function printExplanation({ verdict, sides }: Explanation, format: ReachOptions['format']): void {
  const explanation = sides.flatMap(({ summary, reasons }) => [
    summary,
    ...reasons.map(({ text, at }) => `  ${text}${at ? ` (${describePlace(at)})` : ''}`),
  ]);
  if (format === 'text') return printLines([verdict, ...explanation]);
  const directions = sides.map((side) => ({
    direction: side.direction,
    verdict: side.verdict,
    reasons: side.reasons.map(({ text, at }) => ({ message: text, ...(at && toPrintedPlace(at)) })),
  }));
  printJson({ verdict, explanation, directions });
}

function printOpenConnections({ environments }: Input, format: ReachOptions['format']): void {
  const all = environments.flatMap(({ name, model }) =>
    Array.from(listOpenConnections(model), ({ from, to, access: { sure, possible } }) => ({
      connection: { from: from.id, to: to.id, ports: sure, maybe: possible.subtract(sure) },
      name,
    })),
  );
  const connections = [...groupBy(all, ({ connection }) => JSON.stringify(connection)).values()].map((same) => ({
    ...same[0].connection,
    environments: unique(same.map(({ name }) => name)),
  }));
  if (format === 'json') return printJson({ connections });
  const lines = connections.map(({ from, to, ports, maybe, environments: names }) => {
    const open = [...(ports.isEmpty ? [] : [String(ports)]), ...(maybe.isEmpty ? [] : [`maybe ${String(maybe)}`])];
    return `${from} -> ${to}: ${open.join('; ')}${environments.length > 1 ? ` (${names.join(', ')})` : ''}`;
  });
  printLines(lines.length > 0 ? lines : ['No connections.']);
}
