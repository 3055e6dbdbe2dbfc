import {
  STATE_NAMES,
  type ConnectionView,
  type EdgeState,
  type ExplainedConnection,
  type GraphEdge,
  type Remark,
  type ShownVerdict,
  type SideView,
} from '../../server/src/features/preview/view';
import { element, type Child, type Markup } from '../src/preview/drawing/markup';
import type { GraphScreen, PreviewScreen } from '../src/preview/messages';
import { makeRevealCommand, renderButton, renderGlyph, renderStateSign, type ViewState } from './controls';

const VERDICTS: Record<ShownVerdict, { readonly state: EdgeState; readonly name: string }> = {
  allowed: { state: 'allowed', name: 'Allowed' },
  denied: { state: 'blocked', name: 'Denied' },
  unknown: { state: 'unknown', name: 'Unknown' },
};

const CROSS = 'M4 4l8 8m0-8l-8 8';

export function renderExplanationPage({ title, ports, verdict, needs, sides }: ExplainedConnection): Markup {
  const { state, name } = VERDICTS[verdict];
  return element(
    'main',
    { class: 'explanation', 'data-key': 'explanation' },
    element('h1', { class: `verdict ${state}`, role: 'status' }, renderStateSign(state), name),
    element('p', { class: 'route' }, `${title} on `, element('span', {}, ports)),
    needs.length > 0 && renderRemarkList(needs, 'needs'),
    sides.length === 0 && element('p', {}, 'Neither end is a pod, so no policy applies.'),
    ...sides.map(renderSideSection),
  );
}

export function renderEdgeDetails(edge: GraphEdge, screen: GraphScreen, view: ViewState): Markup {
  const { title, state, ports, needs, connections, connectionCount } = edge;
  const unlisted = connectionCount - connections.length;
  return element(
    'section',
    { class: `details ${state}`, 'aria-label': 'Explanation', tabindex: -1, 'data-key': 'details' },
    element(
      'header',
      {},
      element('h2', { class: `verdict ${state}` }, renderStateSign(state), STATE_NAMES[state]),
      element('span', { class: 'route' }, `${title}, ${ports}`),
      renderButton({ type: 'select' }, { class: 'quiet', 'aria-label': 'Close the explanation' }, renderGlyph(CROSS)),
    ),
    needs.length > 0 && renderRemarkList(needs, 'needs'),
    state === 'open' && element('p', { class: 'needs' }, 'Nothing in the workspace shows a need for this.'),
    screen.kind === 'preview' &&
      element('div', { class: 'fixes', role: 'status' }, ...renderFixControls(edge, screen, view)),
    ...connections
      .filter(({ sides, workloads = [] }) => sides.length + workloads.length > 0)
      .map((connection, at) =>
        connections.length === 1 && screen.kind === 'preview'
          ? element('div', { class: 'connection' }, ...renderConnectionParts(connection))
          : element(
              'details',
              { open: at === 0 ? '' : undefined },
              element('summary', {}, connection.title),
              ...renderConnectionParts(connection),
            ),
      ),
    unlisted > 0 && element('p', { class: 'muted' }, `And ${unlisted} more like these.`),
  );
}

/** Whether an edge can have a fix, which takes something wrong in the files as written. */
export function mayHaveFixes({ state }: GraphEdge, { variant }: PreviewScreen): boolean {
  return variant === 'written' && state !== 'allowed';
}

function renderFixControls(edge: GraphEdge, screen: PreviewScreen, { proving }: ViewState): Child[] {
  if (!mayHaveFixes(edge, screen)) return [];
  const { fixes, preview } = screen;
  if (fixes?.edge !== edge.id) {
    if (proving === edge.id) return [element('span', { class: 'muted' }, 'Proving fixes…')];
    return [renderButton({ type: 'findFixes', edge: edge.id }, { class: 'secondary' }, 'Find fixes')];
  }
  if (fixes.titles.length > 0) {
    return fixes.titles.map((title, at) =>
      renderButton({ type: 'applyFix', edge: edge.id, title }, { class: at === 0 ? 'primary' : 'secondary' }, title),
    );
  }
  return [
    element('span', { class: 'muted' }, 'No quick fix.'),
    preview.generatedYaml !== '' &&
      renderButton(
        { type: 'variant', variant: 'generated' },
        { class: 'link', 'data-key': 'try' },
        'Try generated policies',
      ),
  ];
}

function renderConnectionParts({ sides, workloads = [] }: ConnectionView): Child[] {
  const links = workloads.map(({ title, topic }) =>
    renderButton({ type: 'go', topic }, { class: 'secondary' }, `Open ${title}`),
  );
  return [...sides.map(renderSideSection), links.length > 0 && element('div', { class: 'side workloads' }, ...links)];
}

function renderSideSection({ verdict, summary, reasons }: SideView): Markup {
  return element(
    'div',
    { class: 'side' },
    element('h3', {}, renderStateSign(VERDICTS[verdict].state), summary),
    renderRemarkList(reasons, 'reasons'),
  );
}

export function renderRemarkList(remarks: readonly Remark[], kind: string): Markup {
  return element('ul', { class: kind }, ...remarks.map((remark) => element('li', {}, ...renderRemarkText(remark))));
}

export function renderRemarkText({ text, place }: Remark): Child[] {
  return [`${text} `, place && renderButton(makeRevealCommand(place), { class: 'link' }, place.label)];
}
