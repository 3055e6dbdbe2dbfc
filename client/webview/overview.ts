/** The page of a namespace, or of all namespaces. */
import type { EdgeState, Overview, PromiseView } from '../../server/src/features/preview/view';
import { element, type Child, type Markup } from '../src/preview/drawing/markup';
import type { OverviewScreen } from '../src/preview/messages';
import { renderStateSign, type ViewState } from './controls';
import { renderRemarkList, renderRemarkText } from './explanation';
import { findSelectedEdge, renderGraph } from './graph';
import { renderHeading, renderHint, renderNotice, renderTabPanel, renderToolbar, type Tabs } from './page';

const STATUSES: Record<PromiseView['status'], { readonly state: EdgeState; readonly name: string }> = {
  broken: { state: 'forbidden', name: 'Broken' },
  unproved: { state: 'unknown', name: 'Not proved' },
  kept: { state: 'allowed', name: 'Kept' },
};

export function renderOverviewPage(screen: OverviewScreen, view: ViewState): Markup {
  const { overview } = screen;
  return element(
    'main',
    { class: 'preview' },
    renderHeading(overview, overview.context),
    renderToolbar(listTabs(overview), view.tab),
    renderTabPanel(view.tab, ...renderContent(screen, view)),
  );
}

function listTabs({ promises, gaps }: Overview): Tabs {
  const [worst] = promises;
  const alike = promises.filter(({ status }) => status === worst?.status).length;
  const tally = (state: EdgeState, text: string): Markup =>
    element('span', { class: 'tally' }, ' ', renderStateSign(state), text);
  return [
    ['graph', 'Graph'],
    [
      'promises',
      'Promises',
      worst && tally(STATUSES[worst.status].state, `${alike} ${STATUSES[worst.status].name.toLowerCase()}`),
    ],
    ['gaps', 'Gaps', gaps.length > 0 && tally('unknown', String(gaps.length))],
  ];
}

function renderContent(screen: OverviewScreen, view: ViewState): Child[] {
  const { graph, promises, gaps, region } = screen.overview;
  const list = (...items: Markup[]): Markup =>
    element('div', { class: 'explanation', tabindex: 0, 'data-key': `list of ${view.tab}` }, ...items);
  if (view.tab === 'promises') {
    if (promises.length > 0) return [list(...promises.map(renderPromiseSection))];
    return [
      renderNotice('There are no promises. Under "never" in .jobnet.yaml, say which connections must be impossible.'),
    ];
  }
  if (view.tab === 'gaps') {
    const sections = gaps.map((gap) =>
      element(
        'div',
        { class: 'side' },
        element('h3', {}, renderStateSign('unknown'), element('span', {}, ...renderRemarkText(gap))),
      ),
    );
    return [gaps.length > 0 ? list(...sections) : renderNotice('There are no gaps here: nothing was left unchecked.')];
  }
  if (graph.nodes.length === 0) return [renderNotice('No file puts a workload into this namespace.')];
  const card = region.namespace === undefined ? 'a namespace' : 'a workload';
  return [
    renderGraph(screen, view),
    !findSelectedEdge(graph, view) && renderHint(`Select ${card} to open it, or a label for its explanation.`),
  ];
}

function renderPromiseSection(promise: PromiseView): Markup {
  const { status, findings, findingCount } = promise;
  const { state, name } = STATUSES[status];
  return element(
    'section',
    { class: 'side promise' },
    element('h2', { class: `verdict ${state}` }, renderStateSign(state), name),
    element('p', { class: 'reasons route' }, ...renderRemarkText(promise)),
    renderRemarkList(findings, 'reasons'),
    findingCount > findings.length &&
      element('p', { class: 'reasons' }, `The Problems panel has ${findingCount - findings.length} more.`),
  );
}
