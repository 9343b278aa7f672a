#include "model/runtimes/jvm/class_names.h"

#include "model/core/text.h"

#include <algorithm>
#include <map>

namespace tidemark::jvm {
namespace {

const std::map<char, std::string_view> kPrimitiveTypes{{'B', "byte"}, {'C', "char"}, {'D', "double"}, {'F', "float"},
                                                       {'I', "int"},  {'J', "long"}, {'S', "short"},  {'Z', "boolean"}};

} // namespace

std::string typeName(std::string_view internal) {
    const std::size_t dimensions = std::min(internal.find_first_not_of('['), internal.size());
    std::string_view element = internal.substr(dimensions);
    if (dimensions > 0 && element.size() == 1 && kPrimitiveTypes.contains(element[0]))
        element = kPrimitiveTypes.at(element[0]);
    else if (dimensions > 0 && element.size() > 2)
        element = element.substr(1, element.size() - 2);
    constexpr std::string_view kLambda = "$$Lambda";
    if (const std::size_t lambda = element.find(kLambda); lambda != std::string_view::npos)
        element = element.substr(0, lambda + kLambda.size());
    std::string name = printable(element.substr(0, element.find("+0x")));
    std::ranges::replace(name, '/', '.');
    for (std::size_t i = 0; i < dimensions; ++i)
        name += "[]";
    return name;
}

std::string_view simpleName(std::string_view type) {
    return type.substr(type.rfind('.') + 1);
}

Origin originOf(std::string_view type) {
    const std::string_view element = type.substr(0, type.find('['));
    if (startsWithAny(type, {"java.", "javax.", "jdk.", "sun.", "com.sun."}) ||
        std::ranges::any_of(kPrimitiveTypes, [&](const auto& each) { return each.second == element; }))
        return Origin::Jdk;
    const bool known = startsWithAny(type, {"org.apache.",    "org.springframework.",
                                            "org.hibernate.", "org.eclipse.",
                                            "org.slf4j.",     "org.jboss.",
                                            "org.codehaus.",  "org.glassfish.",
                                            "io.netty.",      "io.grpc.",
                                            "io.vertx.",      "io.micrometer.",
                                            "io.undertow.",   "com.fasterxml.",
                                            "com.google.",    "com.zaxxer.",
                                            "ch.qos.",        "okhttp3.",
                                            "reactor.",       "jakarta.",
                                            "kotlin.",        "scala.",
                                            "groovy.",        "clojure."});
    return known ? Origin::Library : Origin::Own;
}

} // namespace tidemark::jvm
