import { hideUrlCredentials } from '../../util/url-credentials';
import { groupBy } from '../../util/collections';
import {
  labelEdge,
  PROPOSAL_NOTICE,
  STATE_NAMES,
  WHOLE_JOB,
  type EdgeState,
  type Graph,
  type GraphEdge,
  type GraphNode,
} from './view';

const LINES: Record<EdgeState, { readonly arrow: string; readonly both: string; readonly colour: string }> = {
  allowed: { arrow: '-->', both: '<-->', colour: '#1a7f37' },
  forbidden: { arrow: '==>', both: '<==>', colour: '#bf3989' },
  blocked: { arrow: '==x', both: 'x==x', colour: '#cf222e' },
  open: { arrow: '-.->', both: '<-.->', colour: '#9a6700' },
  unknown: { arrow: '-.-o', both: 'o-.-o', colour: '#6e7781' },
};

/** A graph as a flowchart. Its ids are made up, so text from manifests only ever stands between quotes. */
export function toMermaid({ title, hasRoles, isProposal, nodes, edges }: Graph): string {
  const idOf = (id: string): string => {
    if (id === WHOLE_JOB) return 'job';
    const framed = nodes.findIndex(({ frame }) => frame === id);
    return framed >= 0 ? `f${framed}` : `n${nodes.findIndex((node) => node.id === id)}`;
  };
  const declare = ({ id, kind, title: name, subtitle, own }: GraphNode): string => {
    const text = quoteText(subtitle && !own && kind !== 'more' ? `${name} (${subtitle})` : name);
    return kind === 'address' ? `${idOf(id)}([${text}])` : `${idOf(id)}[${text}]`;
  };
  const declareFramed = (members: readonly GraphNode[]): string[] =>
    [...groupBy(members, ({ frame }) => frame)].flatMap(([frame, same]) =>
      frame === undefined ? same.map(declare) : printSubgraph(idOf(frame), '', same.map(declare)),
    );
  const frames = [...groupBy(nodes, ({ namespace }) => namespace)].flatMap(([namespace, members], at) => {
    const own = declareFramed(members.filter((node) => node.own));
    const others = declareFramed(members.filter((node) => !node.own));
    const isJobFrame = hasRoles && at === 0;
    const lines = [...(isJobFrame ? printSubgraph('job', title, own) : own), ...others];
    return namespace === undefined ? lines : printSubgraph(`ns${at}`, namespace, lines);
  });
  const links = edges.flatMap((edge) => printLinks(edge, idOf).map((text) => ({ text, state: edge.state })));
  const body = [
    ...frames,
    ...links.map(({ text }) => text),
    ...links.map(({ state }, at) => `linkStyle ${at} stroke:${LINES[state].colour}`),
  ];
  const heading = isProposal ? ['---', `title: "${PROPOSAL_NOTICE}"`, '---'] : [];
  return [...heading, 'flowchart TB', ...indentLines(body), ''].join('\n');
}

function printLinks(edge: GraphEdge, idOf: (id: string) => string): string[] {
  const { route, state } = edge;
  const describeLine = (line: string): string =>
    `${line}|${quoteText(`${labelEdge(edge)} (${STATE_NAMES[state].toLowerCase()})`)}|`;
  const link = (from: string, line: string, to: string): string => `${idOf(from)} ${describeLine(line)} ${idOf(to)}`;
  const { arrow, both } = LINES[state];
  if ('from' in route) return [link(route.from, arrow, route.to)];
  if ('sources' in route) return route.sources.flatMap((from) => route.targets.map((to) => link(from, arrow, to)));
  const { members, badge } = route;
  if (badge === 'from anyone') return members.map((id) => `anyone(["Anyone"]) ${describeLine(arrow)} ${idOf(id)}`);
  if (badge === 'to anywhere') return members.map((id) => `${idOf(id)} ${describeLine(arrow)} anywhere(["Anywhere"])`);
  if (members.length === 1) return members.map((only) => link(only, arrow, only));
  return members.flatMap((from, at) => members.slice(at + 1).map((to) => link(from, both, to)));
}

function printSubgraph(id: string, title: string, lines: readonly string[]): string[] {
  return [`subgraph ${id}[${quoteText(title)}]`, ...indentLines(lines), 'end'];
}

function indentLines(lines: readonly string[]): string[] {
  return lines.map((line) => `  ${line}`);
}

/**
 * Quotes a text. Mermaid reads HTML, Markdown and directives inside quotes, so all but plain characters become
 * entities.
 */
function quoteText(text: string): string {
  const plain = hideUrlCredentials(text).replace(/\p{C}/gu, ' ') || ' ';
  return `"${plain.replace(/[^\p{L}\p{N} .,/=+()·-]/gu, (character) => `#${character.codePointAt(0) ?? 0};`)}"`;
}
