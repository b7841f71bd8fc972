package io.fastqueue.benchmark;

import static java.util.stream.Collectors.joining;

import java.awt.BasicStroke;
import java.awt.Color;
import java.awt.Font;
import java.awt.Paint;
import java.io.IOException;
import java.nio.file.Path;
import java.text.DecimalFormat;
import java.util.ArrayList;
import java.util.List;
import org.jfree.chart.ChartFactory;
import org.jfree.chart.ChartUtils;
import org.jfree.chart.JFreeChart;
import org.jfree.chart.axis.LogAxis;
import org.jfree.chart.axis.NumberTickUnit;
import org.jfree.chart.labels.ItemLabelAnchor;
import org.jfree.chart.labels.ItemLabelPosition;
import org.jfree.chart.labels.StandardCategoryItemLabelGenerator;
import org.jfree.chart.plot.CategoryPlot;
import org.jfree.chart.plot.PlotOrientation;
import org.jfree.chart.plot.ValueMarker;
import org.jfree.chart.renderer.category.BarRenderer;
import org.jfree.chart.renderer.category.StandardBarPainter;
import org.jfree.chart.title.TextTitle;
import org.jfree.chart.ui.RectangleInsets;
import org.jfree.chart.ui.TextAnchor;
import org.jfree.data.category.CategoryDataset;
import org.jfree.data.category.DefaultCategoryDataset;

/** Draws the medians. */
final class Charts {

    private static final int WIDTH = 960;
    private static final Color OURS = new Color(0x1f5fbf);
    private static final Color LOST = new Color(0xd9641e);
    private static final List<Color> SERIES =
            List.of(OURS, new Color(0x7fb0ee), new Color(0x555555), new Color(0x999999), new Color(0xcccccc));
    private static final Font TEXT = new Font(Font.SANS_SERIF, Font.PLAIN, 13);

    private final List<Row> rows;
    private final Results results;

    Charts(List<Row> rows, Results results) {
        this.rows = rows;
        this.results = results;
    }

    /** Draws the waiting calls in each shape, beside their best peers. */
    void speeds(Path file) throws IOException {
        DefaultCategoryDataset speeds = new DefaultCategoryDataset();
        List<Comparison> waits = rows.stream()
                .filter(row -> row.family().equals("wait"))
                .flatMap(row ->
                        Comparison.of(row, Contender.CQUEUE, QueueRows.parking(Shape.of(row)), Metric.SPEED, results)
                                .stream())
                .toList();
        for (Comparison wait : waits) {
            Row row = wait.row();
            String shape = Shape.of(row).producers() + " → " + Shape.of(row).consumers();
            speeds.addValue(speed(row, Contender.CQUEUE), "CQueue", shape);
            speeds.addValue(speed(row, Contender.STDQUEUE), "StdQueue", shape);
            speeds.addValue(speed(row, wait.best()), "Best peer that parks", shape);
            speeds.addValue(speed(row, Contender.MPMC), "JCTools MPMC, spinning", shape);
            speeds.addValue(speed(row, Contender.ARRAY_BLOCKING), "ArrayBlockingQueue", shape);
        }
        JFreeChart chart = ChartFactory.createBarChart(
                "Elements delivered, one per call", "producers → consumers", "million per second", speeds);
        BarRenderer bars = new BarRenderer();
        for (int i = 0; i < SERIES.size(); i++) {
            bars.setSeriesPaint(i, SERIES.get(i));
        }
        bars.setDefaultItemLabelGenerator(new StandardCategoryItemLabelGenerator("{2}", new DecimalFormat("0")));
        bars.setItemMargin(0.04);
        chart.getCategoryPlot().getRangeAxis().setUpperMargin(0.1);
        chart.getLegend().setItemFont(TEXT);
        chart.getLegend().setItemLabelPadding(new RectangleInsets(2, 4, 2, 14));
        save(chart, bars, waits, file, 460);
    }

    /** Draws the ratio of each headline to its best peer. */
    void ratios(Path file) throws IOException {
        DefaultCategoryDataset ratios = new DefaultCategoryDataset();
        List<Comparison> shown = new ArrayList<>();
        Headline.compared(rows, results).forEach((text, comparison) -> {
            if (Double.isFinite(Math.log(comparison.ratio()))) {
                ratios.addValue(comparison.ratio(), "ratio", label(text, comparison.metric()));
                shown.add(comparison);
            }
        });
        String title = "Beside the best peer: blue is won, orange is lost";
        JFreeChart chart =
                ChartFactory.createBarChart(title, null, null, ratios, PlotOrientation.HORIZONTAL, false, false, false);
        LogAxis axis = new LogAxis("times better than the best peer");
        axis.setBase(4);
        axis.setTickUnit(new NumberTickUnit(1));
        axis.setNumberFormatOverride(new DecimalFormat("0.###×"));
        axis.setRange(
                shown.stream().mapToDouble(Comparison::ratio).reduce(1, Math::min) / 3,
                shown.stream().mapToDouble(Comparison::ratio).reduce(1, Math::max) * 3);
        CategoryPlot plot = chart.getCategoryPlot();
        plot.setRangeAxis(axis);
        plot.addRangeMarker(new ValueMarker(1, Color.BLACK, new BasicStroke(1)));
        plot.getDomainAxis().setMaximumCategoryLabelWidthRatio(0.6f);
        plot.getDomainAxis().setLowerMargin(0.005);
        plot.getDomainAxis().setUpperMargin(0.005);
        save(chart, new RatioBars(shown), shown, file, 130 + 22 * shown.size());
    }

    private double speed(Row row, Enum<?> contender) {
        return results.typical(row, contender, Metric.SPEED);
    }

    private static String label(String text, Metric metric) {
        return metric == Metric.P50 || metric == Metric.P99 ? text + " (" + metric.key() + ")" : text;
    }

    private void save(JFreeChart chart, BarRenderer bars, List<Comparison> shown, Path file, int height)
            throws IOException {
        bars.setBarPainter(new StandardBarPainter());
        bars.setShadowVisible(false);
        bars.setDefaultItemLabelsVisible(true);
        bars.setDefaultItemLabelFont(TEXT);
        CategoryPlot plot = chart.getCategoryPlot();
        plot.setRenderer(bars);
        plot.setBackgroundPaint(Color.WHITE);
        plot.setRangeGridlinePaint(Color.LIGHT_GRAY);
        plot.setOutlineVisible(false);
        List.of(plot.getDomainAxis(), plot.getRangeAxis()).forEach(axis -> {
            axis.setLabelFont(TEXT);
            axis.setTickLabelFont(TEXT);
        });
        chart.getTitle().setFont(TEXT.deriveFont(Font.BOLD, 18));
        String conditions = shown.stream()
                .map(comparison -> results.of(comparison.row()).get(0).conditions())
                .distinct()
                .collect(joining("\n"));
        chart.addSubtitle(new TextTitle(conditions, TEXT));
        ChartUtils.saveChartAsPNG(file.toFile(), chart, WIDTH, height);
    }

    /** Bars that start at 1 and take their colour and label from a comparison. */
    private static final class RatioBars extends BarRenderer {
        private static final long serialVersionUID = 1L;

        private final transient List<Comparison> comparisons;

        RatioBars(List<Comparison> comparisons) {
            this.comparisons = comparisons;
            setBase(1);
            setDefaultPositiveItemLabelPosition(
                    new ItemLabelPosition(ItemLabelAnchor.OUTSIDE3, TextAnchor.CENTER_LEFT));
            setDefaultNegativeItemLabelPosition(
                    new ItemLabelPosition(ItemLabelAnchor.OUTSIDE9, TextAnchor.CENTER_RIGHT));
            setDefaultItemLabelGenerator(new StandardCategoryItemLabelGenerator() {
                @Override
                public String generateLabel(CategoryDataset dataset, int series, int category) {
                    return Report.times(comparisons.get(category).ratio());
                }
            });
        }

        @Override
        public Paint getItemPaint(int series, int category) {
            return comparisons.get(category).isLost() ? LOST : OURS;
        }
    }
}
