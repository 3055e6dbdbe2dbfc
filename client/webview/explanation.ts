import {
  STATE_NAMES,
  type ConnectionView,
  type EdgeState,
  type ExplainedConnection,
  type GraphEdge,
  type Remark,
  type SideView,
  type Verdict,
} from '../../server/src/features/preview/view';
import { element, type Child, type Markup } from '../src/preview/drawing/markup';
import type { GraphScreen, PreviewScreen } from '../src/preview/messages';
import { button, glyph, revealing, stateSign, type ViewState } from './controls';

const VERDICTS: Record<Verdict, { readonly state: EdgeState; readonly name: string }> = {
  allowed: { state: 'allowed', name: 'Allowed' },
  denied: { state: 'blocked', name: 'Denied' },
  unknown: { state: 'unknown', name: 'Unknown' },
};

const CROSS = 'M4 4l8 8m0-8l-8 8';

export function explanationPage({ title, ports, verdict, needs, sides }: ExplainedConnection): Markup {
  const { state, name } = VERDICTS[verdict];
  return element(
    'main',
    { class: 'explanation', 'data-key': 'explanation' },
    element('h1', { class: `verdict ${state}`, role: 'status' }, stateSign(state), name),
    element('p', { class: 'route' }, `${title} on `, element('span', {}, ports)),
    needs.length > 0 && remarkList(needs, 'needs'),
    sides.length === 0 && element('p', {}, 'Neither end is a pod, so no policy applies.'),
    ...sides.map(sideSection),
  );
}

export function edgeDetails(edge: GraphEdge, screen: GraphScreen, view: ViewState): Markup {
  const { title, state, ports, needs, connections, connectionCount } = edge;
  const unlisted = connectionCount - connections.length;
  return element(
    'section',
    { class: `details ${state}`, 'aria-label': 'Explanation', tabindex: -1, 'data-key': 'details' },
    element(
      'header',
      {},
      element('h2', { class: `verdict ${state}` }, stateSign(state), STATE_NAMES[state]),
      element('span', { class: 'route' }, `${title}, ${ports}`),
      button({ type: 'select' }, { class: 'quiet', 'aria-label': 'Close the explanation' }, glyph(CROSS)),
    ),
    needs.length > 0 && remarkList(needs, 'needs'),
    state === 'open' && element('p', { class: 'needs' }, 'Nothing in the workspace shows a need for this.'),
    screen.kind === 'preview' && element('div', { class: 'fixes', role: 'status' }, ...fixControls(edge, screen, view)),
    ...connections
      .filter(({ sides, workloads = [] }) => sides.length + workloads.length > 0)
      .map((connection, at) =>
        connections.length === 1 && screen.kind === 'preview'
          ? element('div', { class: 'connection' }, ...connectionParts(connection))
          : element(
              'details',
              { open: at === 0 ? '' : undefined },
              element('summary', {}, connection.title),
              ...connectionParts(connection),
            ),
      ),
    unlisted > 0 && element('p', { class: 'muted' }, `And ${unlisted} more like these.`),
  );
}

/** Whether an edge can have a fix, which takes something wrong in the files as written. */
export function mayHaveFixes({ state }: GraphEdge, { variant }: PreviewScreen): boolean {
  return variant === 'written' && state !== 'allowed';
}

function fixControls(edge: GraphEdge, screen: PreviewScreen, { proving }: ViewState): Child[] {
  if (!mayHaveFixes(edge, screen)) return [];
  const { fixes, preview } = screen;
  if (fixes?.edge !== edge.id) {
    if (proving === edge.id) return [element('span', { class: 'muted' }, 'Proving fixes…')];
    return [button({ type: 'findFixes', edge: edge.id }, { class: 'secondary' }, 'Find fixes')];
  }
  if (fixes.titles.length > 0) {
    return fixes.titles.map((title, at) =>
      button({ type: 'applyFix', edge: edge.id, title }, { class: at === 0 ? 'primary' : 'secondary' }, title),
    );
  }
  return [
    element('span', { class: 'muted' }, 'No quick fix.'),
    preview.generatedYaml !== '' &&
      button({ type: 'variant', variant: 'generated' }, { class: 'link', 'data-key': 'try' }, 'Try generated policies'),
  ];
}

function connectionParts({ sides, workloads = [] }: ConnectionView): Child[] {
  const links = workloads.map(({ title, topic }) =>
    button({ type: 'go', topic }, { class: 'secondary' }, `Open ${title}`),
  );
  return [...sides.map(sideSection), links.length > 0 && element('div', { class: 'side workloads' }, ...links)];
}

function sideSection({ verdict, summary, reasons }: SideView): Markup {
  return element(
    'div',
    { class: 'side' },
    element('h3', {}, stateSign(VERDICTS[verdict].state), summary),
    remarkList(reasons, 'reasons'),
  );
}

export function remarkList(remarks: readonly Remark[], kind: string): Markup {
  return element('ul', { class: kind }, ...remarks.map((remark) => element('li', {}, ...remarkText(remark))));
}

export function remarkText({ text, place }: Remark): Child[] {
  return [`${text} `, place && button(revealing(place), { class: 'link' }, place.label)];
}
