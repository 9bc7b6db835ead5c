#include "driver/products.h"

#include "driver/complain.h"
#include "runtime/formats/write.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

bool check_destination(Compiler *c, const char *path)
{
    struct stat source, old;
    if (stat(c->source.path, &source) == 0 && stat(path, &old) == 0 &&
        source.st_dev == old.st_dev && source.st_ino == old.st_ino)
        return complain(c, "writing '%s' would destroy the source file", path);
    FileReport report = {0};
    const bool writable = output_check_path(path, &report) || complain(c, "%s", report.error);
    file_report_clear(&report);
    return writable;
}

bool read_product(Compiler *c, int descriptor, Bytes *content)
{
    const bool read = (descriptor >= 0 && file_read(&c->arena, descriptor, content)) ||
                      complain(c, "cannot read what the C compiler made: %s", strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    return read;
}

bool write_product(Compiler *c, const char *path, Bytes content, mode_t mode)
{
    return file_write(&c->arena, path, content, mode) ||
           complain(c, "cannot write '%s': %s", path, strerror(errno));
}
