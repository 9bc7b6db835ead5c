// A C++ client of two programs at once, with worlds of both in several threads: ramp.diderot as in
// client.c, and count.diderot, built with --namespace=Count --long-int --double --snapshot.
#include "check.h"
#include "count.h"
#include "ramp.h"

#include <memory>
#include <string>
#include <thread>
#include <vector>

using Array = std::unique_ptr<Nrrd, decltype(&nrrdNuke)>;

static std::vector<int64_t> numbers(const Array &array)
{
    const int64_t *first = static_cast<const int64_t *>(array->data);
    return {first, first + array->axis[0].size};
}

static void count_to(int64_t n)
{
    Count_world_t *w = Count_new_world();
    Array array(nrrdNew(), nrrdNuke);
    CHECK(!Count_init_world(w) && !Count_input_set_n(w, n) && !Count_create_strands(w));
    CHECK(!Count_output_get_square(w, array.get()) && !array->data);

    CHECK(Count_run(w, 2) == 2 && Count_num_strands(w) == n - 1 &&
          Count_num_stable_strands(w) == 1);
    std::vector<int64_t> alive(n - 1, 4), squares;
    alive[0] = 1;
    CHECK(!Count_snapshot_square(w, array.get()) && numbers(array) == alive);
    CHECK(array->type == nrrdTypeLLong && array->axis[0].kind == nrrdKindList);

    CHECK(Count_run(w, 0) == n - 2 && Count_num_active_strands(w) == 0);
    for (int64_t step = 1; step <= n; step += 2)
        squares.push_back(step * step);
    CHECK(!Count_output_get_square(w, array.get()) && numbers(array) == squares);
    Count_shutdown(w);
}

static void divide_by_zero()
{
    Count_world_t *w = Count_new_world();
    CHECK(!Count_init_world(w) && !Count_input_set_n(w, 3) && !Count_input_set_divisor(w, 0));
    CHECK(!Count_create_strands(w) && Count_run(w, 0) == 0 && Count_any_errors(w));
    CHECK(says(Count_get_errors(w), "count.diderot:11: error: division by zero"));
    Count_shutdown(w);
}

static void print_label(const std::string &label)
{
    std::string printed;
    const auto keep = [](void *data, char *text) {
        static_cast<std::string *>(data)->append(text);
        return true;
    };
    Ramp_world_t *w = Ramp_new_world();
    CHECK(!Ramp_init_world(w) && !Ramp_set_printer_cb(w, keep, &printed));
    CHECK(!Ramp_input_set_label(w, label.c_str()) &&
          !Ramp_input_set_by_name_img(w, "picture.nrrd"));
    CHECK(!Ramp_create_strands(w) && Ramp_run(w, 0) == 2);
    CHECK(printed == label + " b false 0.5 7\n");
    Ramp_shutdown(w);
}

int main()
{
    std::vector<std::thread> threads;
    for (int i = 0; i < 3; i++) {
        threads.emplace_back(count_to, 100 + 201 * i);
        threads.emplace_back(print_label, "thread " + std::to_string(i));
        threads.emplace_back(divide_by_zero);
    }
    for (std::thread &thread : threads)
        thread.join();
}
