package io.fastqueue.benchmark;

import static java.util.stream.Collectors.joining;

import java.awt.BasicStroke;
import java.awt.Color;
import java.awt.Font;
import java.awt.Paint;
import java.io.IOException;
import java.nio.file.Path;
import java.text.DecimalFormat;
import java.util.Comparator;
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
    private static final Color MISSED = new Color(0xd9641e);
    private static final List<Color> SERIES =
            List.of(OURS, new Color(0x7fb0ee), new Color(0x555555), new Color(0x999999), new Color(0xcccccc));
    private static final Font TEXT = new Font(Font.SANS_SERIF, Font.PLAIN, 13);

    private final List<Verdict> verdicts;
    private final Results results;

    Charts(List<Row> rows, Results results) {
        this.verdicts = Verdict.all(rows, results);
        this.results = results;
    }

    /** Draws the waiting calls in each shape, beside their best peers. */
    void headline(Path file) throws IOException {
        DefaultCategoryDataset speeds = new DefaultCategoryDataset();
        List<Verdict> waits = verdicts.stream()
                .filter(verdict -> verdict.row().family().equals("wait")
                        && verdict.target().group().equals("parking"))
                .toList();
        for (Verdict verdict : waits) {
            Row row = verdict.row();
            String shape = row.parameters.get("producers") + " → " + row.parameters.get("consumers");
            speeds.addValue(speed(row, Contender.CQUEUE), "CQueue", shape);
            speeds.addValue(speed(row, Contender.STDQUEUE), "StdQueue", shape);
            speeds.addValue(speed(row, verdict.best()), "Best peer that parks", shape);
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

    /** Draws the ratio to the best peer of each demand in the matrix, or of each target's worst row in a family. */
    void ratios(boolean matrix, Path file) throws IOException {
        List<Verdict> shown = (matrix ? verdicts : Verdict.worstOfEachFamily(verdicts))
                .stream()
                        .filter(verdict -> verdict.inMatrix() == matrix && verdict.best() != null)
                        .filter(verdict -> Double.isFinite(Math.log(verdict.ratio())))
                        .sorted(Comparator.comparingDouble(verdict ->
                                matrix ? verdict.ratio() : verdict.target().number()))
                        .toList();
        DefaultCategoryDataset ratios = new DefaultCategoryDataset();
        shown.forEach(verdict -> ratios.addValue(verdict.ratio(), "ratio", label(verdict)));
        String title = (matrix ? "The matrix" : "The targets, each by its worst row") + ": blue is met, orange is not";
        JFreeChart chart =
                ChartFactory.createBarChart(title, null, null, ratios, PlotOrientation.HORIZONTAL, false, false, false);
        LogAxis axis = new LogAxis("times better than the best peer");
        axis.setBase(2);
        axis.setTickUnit(new NumberTickUnit(1));
        axis.setNumberFormatOverride(new DecimalFormat("0.###×"));
        axis.setRange(
                shown.stream().mapToDouble(Verdict::ratio).reduce(1, Math::min) / 1.6,
                shown.stream().mapToDouble(Verdict::ratio).reduce(1, Math::max) * 3);
        CategoryPlot plot = chart.getCategoryPlot();
        plot.setRangeAxis(axis);
        plot.addRangeMarker(new ValueMarker(1, Color.BLACK, new BasicStroke(1)));
        plot.getDomainAxis().setMaximumCategoryLabelWidthRatio(0.6f);
        plot.getDomainAxis().setLowerMargin(0.005);
        plot.getDomainAxis().setUpperMargin(0.005);
        save(chart, new RatioBars(shown), shown, file, 130 + 22 * shown.size());
    }

    private double speed(Row row, Enum<?> contender) {
        return results.median(row, contender, Metric.SPEED);
    }

    private static String label(Verdict verdict) {
        Target target = verdict.target();
        String number = verdict.inMatrix() ? "" : target.number() + ". ";
        String figure = target.metric().isCost() ? " " + target.metric().key() : "";
        return number + verdict.row().name + figure + ": " + target.subject() + " / " + target.group();
    }

    private void save(JFreeChart chart, BarRenderer bars, List<Verdict> shown, Path file, int height)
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
                .map(verdict -> results.of(verdict.row()).get(0).conditions())
                .distinct()
                .collect(joining("\n"));
        chart.addSubtitle(new TextTitle(conditions, TEXT));
        ChartUtils.saveChartAsPNG(file.toFile(), chart, WIDTH, height);
    }

    /** Bars that start at 1 and take their colour and label from a verdict. */
    private static final class RatioBars extends BarRenderer {
        private static final long serialVersionUID = 1L;

        private final transient List<Verdict> verdicts;

        RatioBars(List<Verdict> verdicts) {
            this.verdicts = verdicts;
            setBase(1);
            setDefaultPositiveItemLabelPosition(
                    new ItemLabelPosition(ItemLabelAnchor.OUTSIDE3, TextAnchor.CENTER_LEFT));
            setDefaultNegativeItemLabelPosition(
                    new ItemLabelPosition(ItemLabelAnchor.OUTSIDE9, TextAnchor.CENTER_RIGHT));
            setDefaultItemLabelGenerator(new StandardCategoryItemLabelGenerator() {
                @Override
                public String generateLabel(CategoryDataset dataset, int series, int category) {
                    return Report.times(verdicts.get(category).ratio());
                }
            });
        }

        @Override
        public Paint getItemPaint(int series, int category) {
            return verdicts.get(category).reached() ? OURS : MISSED;
        }
    }
}
