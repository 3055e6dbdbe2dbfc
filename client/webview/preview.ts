import type { Variant } from '../../server/src/features/preview/view';
import { element, type Child, type Markup } from '../src/preview/drawing/markup';
import type { PreviewScreen } from '../src/preview/messages';
import { renderButton, type ViewState } from './controls';
import { findSelectedEdge, renderGraph } from './graph';
import { renderHeading, renderHint, renderNotice, renderTabPanel, renderToolbar, type Tabs } from './page';
import { renderYaml } from './yaml';

const VARIANTS: readonly (readonly [Variant, string])[] = [
  ['written', 'As written'],
  ['generated', 'With generated policies'],
];

const TABS: Tabs = [
  ['graph', 'Graph'],
  ['generated', 'Generated YAML'],
  ['operator', 'Operator policies'],
];

export function renderPreviewPage(screen: PreviewScreen, view: ViewState): Markup {
  const { preview, variant } = screen;
  const { kind, context, notes, generatedYaml } = preview;
  return element(
    'main',
    { class: 'preview' },
    renderHeading(preview, `${kind} in ${context}`, generatedYaml !== '' && renderVariantSwitch(variant)),
    renderToolbar(TABS, view.tab),
    ...notes.map((note) => element('p', { class: 'note', role: 'note' }, note)),
    renderTabPanel(view.tab, ...renderContent(screen, view)),
  );
}

function renderVariantSwitch(variant: Variant): Markup {
  const choices = VARIANTS.map(([each, label]) =>
    renderButton({ type: 'variant', variant: each }, { 'aria-pressed': String(each === variant) }, label),
  );
  return element('div', { class: 'switch', role: 'group', 'aria-label': 'Policies' }, ...choices);
}

function renderContent(screen: PreviewScreen, view: ViewState): Child[] {
  const { graph, name, generatedYaml, operatorYaml } = screen.preview;
  switch (view.tab) {
    case 'generated':
      if (generatedYaml === '')
        return [renderNotice('JobNet generates policies for jobs and webhook servers. This is neither.')];
      return [renderSaveBar(), renderYaml(generatedYaml, 'Generated policies')];
    case 'operator':
      if (operatorYaml === '') return [renderNotice(`No operator will create a network policy for ${name}.`)];
      return [renderYaml(operatorYaml, 'Operator policies')];
    default:
      return [
        screen.variant === 'generated' && renderSaveBar(),
        renderGraph(screen, view),
        !findSelectedEdge(graph, view) &&
          renderHint('Select an edge for its explanation and fix, or a card for its source.'),
      ];
  }
}

function renderSaveBar(): Markup {
  return element(
    'div',
    { class: 'note' },
    element('span', {}, 'A proposal, which adds to the policies that you have.'),
    renderButton({ type: 'save' }, { class: 'primary' }, 'Save policies…'),
  );
}
